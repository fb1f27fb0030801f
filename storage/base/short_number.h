#pragma once

#include <string_view>

#include "refold/buffer.h"
#include "refold/decimal.h"
#include "storage/base/bytes.h"

// Nearly every number is short and plain. These read and encode those, in a machine word.
namespace refold {

// coefficient / 10^scale. The fraction may end in zeros.
struct ShortNumber {
  int64_t coefficient = 0;
  uint32_t scale = 0;
};

namespace short_number {

inline constexpr uint64_t kEachByte = 0x0101010101010101;
inline constexpr uint64_t kZeros = kEachByte * '0';
inline constexpr uint32_t kNoMark = 8;

// Up to eight characters, as a number.
struct Digits {
  uint64_t value = 0;
  uint32_t after_mark = kNoMark;
};

// The first `size` characters of `word`, after as many '0' as fill it.
inline uint64_t PadWithZeros(uint64_t word, size_t size) {
  return word << (64 - 8 * size) | kZeros >> (4 * size) >> (4 * size);
}

inline bool AreDigits(uint64_t word) {
  word -= kZeros;
  return ((word | (word + kEachByte * 0x76)) & kEachByte * 0x80) == 0;
}

[[gnu::always_inline]] inline bool ParseWord(uint64_t word, char mark, Digits& out) {
  if (!AreDigits(word)) {
    const uint64_t zero_at_mark = word ^ kEachByte * static_cast<uint8_t>(mark);
    const uint64_t marks = (zero_at_mark - kEachByte) & ~zero_at_mark & kEachByte * 0x80;
    const uint64_t through_mark = marks ^ (marks - 1);
    word = ((word << 8 | '0') & through_mark) | (word & ~through_mark);
    if (marks == 0 || mark == Decimal::kEitherMark || !AreDigits(word)) return false;
    out.after_mark = 7 - static_cast<uint32_t>(std::countr_zero(marks)) / 8;
  }
  word -= kZeros;
  word = (word * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF;
  word = (word * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFF;
  out.value = word * (uint64_t{10000} << 32 | 1) >> 32;
  return true;
}

}  // namespace short_number

// A sign, then up to 16 digits with a mark among them. For anything else see Decimal::Parse.
template <Padding kPadded>
[[gnu::always_inline]] inline bool ParseShortNumber(std::string_view text, char mark,
                                                    ShortNumber& out) {
  using namespace short_number;
  if (text.empty()) return false;
  // No branch on the sign, which is as often one as the other.
  const int64_t sign = -static_cast<int64_t>(text.front() == '-');
  text.remove_prefix(static_cast<size_t>(-sign));
  const size_t size = text.size();
  Digits low;
  if (size - 1 < 8) {
    const uint64_t word =
        kPadded == Padding::kPadded ? LoadWord(text.data()) : LoadUpToWord(text.data(), size);
    if (!ParseWord(PadWithZeros(word, size), mark, low)) return false;
    if (size == 1 && low.after_mark != kNoMark) return false;
    out.scale = low.after_mark % kNoMark;
  } else {
    Digits high;
    if (size - 1 >= 16 || !ParseWord(PadWithZeros(LoadWord(text.data()), size - 8), mark, high) ||
        !ParseWord(LoadWord(text.data() + size - 8), mark, low) ||
        (high.after_mark != kNoMark && low.after_mark != kNoMark)) {
      return false;
    }
    low.value += high.value * (low.after_mark == kNoMark ? 100'000'000 : 10'000'000);
    out.scale = high.after_mark != kNoMark ? high.after_mark + 8 : low.after_mark % kNoMark;
  }
  out.coefficient = (static_cast<int64_t>(low.value) ^ sign) - sign;
  return true;
}

inline ShortNumber WithoutTrailingZeros(ShortNumber number) {
  for (; number.scale > 0 && number.coefficient % 10 == 0; --number.scale) number.coefficient /= 10;
  return number;
}

inline constexpr size_t kMostShortSumBytes = 2 * kMaxVarintBytes;

// As Sum::Encode writes it. Returns the end.
inline char* PutShortSum(char* out, ShortNumber sum) {
  if (sum.coefficient == 0) return out;
  sum = WithoutTrailingZeros(sum);
  return PutVarint(PutVarint(out, uint64_t{sum.scale} * 4), ZigZag(sum.coefficient));
}

// False unless PutShortSum wrote it, with a scale below 32.
inline bool ReadShortSum(std::string_view encoded, ShortNumber& sum) {
  if (encoded.size() < 2 || (encoded.front() & 0x83) != 0) return false;
  sum = {UnZigZag(ByteReader(encoded.substr(1)).Varint()),
         static_cast<uint32_t>(encoded.front()) / 4};
  return true;
}

inline constexpr uint8_t kZeroTag = 0x28;
inline constexpr size_t kMostIntegerPartBytes = 9;

// As AppendNumberPart writes it, for any but the least int64_t. Returns the end.
inline char* PutIntegerPart(char* out, int64_t number) {
  const auto invert = static_cast<uint64_t>(number >> 63);
  const uint64_t field = 2 * ((static_cast<uint64_t>(number) ^ invert) - invert);
  const size_t length = (static_cast<size_t>(std::bit_width(field)) + 7) / 8;
  *out = static_cast<char>(kZeroTag + (length ^ invert));
  StoreBigEndian(out + 1, field << (-8 * length & 63) ^ invert);
  return out + 1 + length;
}

}  // namespace refold
