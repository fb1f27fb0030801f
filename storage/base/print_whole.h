#pragma once

#include <array>
#include <bit>

#include "refold/decimal.h"

namespace refold {

// "0000" to "9999", each in a word.
extern const std::array<uint32_t, 10'000> kFourDigits;

char* PrintLongWhole(char* out, Uint128 number);

// Writes the digits to padded room and returns their end. Eight at a time, in a register: output
// is mostly short numbers, and a loop over their digits was the largest cost of writing it.
[[gnu::always_inline]] inline char* PrintWhole(char* out, Uint128 number) {
  constexpr uint64_t kEightDigits = 100'000'000;
  constexpr uint64_t kZeros = 0x3030303030303030;
  const auto digits_of = [](uint64_t part) {
    const auto narrow = static_cast<uint32_t>(part);
    return kFourDigits[narrow / 10'000] | uint64_t{kFourDigits[narrow % 10'000]} << 32;
  };
  const auto put = [&](uint64_t digits, size_t leading_zeros) {
    digits >>= 8 * leading_zeros;
    std::memcpy(out, &digits, sizeof digits);
    out += 8 - leading_zeros;
  };
  const auto put_leading = [&](uint64_t part) {
    const uint64_t digits = digits_of(part);
    put(digits, static_cast<size_t>(std::countr_zero(digits ^ kZeros)) / 8);
  };
  if (number >= Uint128{kEightDigits} * kEightDigits) [[unlikely]] {
    return PrintLongWhole(out, number);
  }
  const auto small = static_cast<uint64_t>(number);
  if (small < 10) {
    *out++ = static_cast<char>('0' + small);
  } else if (small < kEightDigits) {
    put_leading(small);
  } else {
    put_leading(small / kEightDigits);
    put(digits_of(small % kEightDigits), 0);
  }
  return out;
}

}  // namespace refold
