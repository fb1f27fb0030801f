#pragma once

#include "refold/decimal.h"
#include "storage/base/bytes.h"
#include "storage/base/powers_of_ten.h"

namespace refold {

char* PrintLongWhole(char* out, Uint128 number);

// Writes the digits to padded room and returns their end. Eight at a time, in a register: output
// is mostly short numbers, and a loop over their digits was the largest cost of writing it.
inline char* PrintWhole(char* out, Uint128 number) {
  constexpr uint64_t kEightDigits = 100'000'000;
  constexpr uint64_t kZeros = 0x3030303030303030;
  const auto digits_of = [](uint64_t part) {
    const uint64_t fours = part / 10'000 | part % 10'000 << 32;
    const uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007F0000007F;
    const uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    const uint64_t tens = (twos * 103 >> 10) & 0x000F000F000F000F;
    return tens | (twos - tens * 10) << 8;
  };
  const auto put = [&](uint64_t digits, size_t leading_zeros) {
    digits = (digits | kZeros) >> 8 * leading_zeros;
    std::memcpy(out, &digits, sizeof digits);
    out += 8 - leading_zeros;
  };
  if (number >= Uint128{kEightDigits} * kEightDigits) [[unlikely]] {
    return PrintLongWhole(out, number);
  }
  const auto small = static_cast<uint64_t>(number);
  if (small < 10) {
    *out = static_cast<char>('0' + small);
    return out + 1;
  }
  const uint64_t first = digits_of(small < kEightDigits ? small : small / kEightDigits);
  // Not counted from the digits, since all that follows would then wait for them.
  const size_t about = static_cast<size_t>(std::bit_width(small)) * 1233 >> 12;
  const size_t length = about + (small >= static_cast<uint64_t>(kPowersOfTen[about]) ? 1 : 0);
  put(first, -length & 7);
  if (small >= kEightDigits) put(digits_of(small % kEightDigits), 0);
  return out;
}

}  // namespace refold
