#pragma once

#include <array>

#include "refold/decimal.h"
#include "storage/base/short_number.h"

namespace refold {

inline constexpr auto kPowersOfTen = [] {
  std::array<Uint128, Decimal::kMaxDigits + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

inline Uint128 Magnitude(Int128 value) {
  return value < 0 ? -static_cast<Uint128>(value) : static_cast<Uint128>(value);
}

inline bool FitsInt64(Int128 value) { return value == static_cast<int64_t>(value); }

// Multiplies by 10^places. False on overflow, which leaves `value` undefined.
inline bool ShiftLeft(Int128& value, uint32_t places) {
  if (places <= 18 && FitsInt64(value)) [[likely]] {
    value = Int128{static_cast<int64_t>(value)} * static_cast<int64_t>(kPowersOfTen[places]);
    return true;
  }
  if (places > Decimal::kMaxDigits) return value == 0;
  return !__builtin_mul_overflow(value, static_cast<Int128>(kPowersOfTen[places]), &value);
}

// Drops the trailing zeros of the fraction.
inline void Normalize(Decimal& number) {
  if (FitsInt64(number.coefficient)) [[likely]] {
    const ShortNumber small =
        WithoutTrailingZeros({static_cast<int64_t>(number.coefficient), number.scale});
    number = {small.coefficient, small.scale};
    return;
  }
  for (; number.scale > 0 && number.coefficient % 10 == 0; --number.scale) number.coefficient /= 10;
}

}  // namespace refold
