#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "storage/base/block.h"

// Word-at-a-time helpers. Those that take a string_view need it padded.
namespace refold {

static_assert(std::endian::native == std::endian::little);

// For code that has a faster way with padded text.
enum class Padding : uint8_t { kUnknown, kPadded };

inline uint64_t LoadWord(const char* at) {
  uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

// Up to eight bytes that need not be padded, with zeros above them.
inline uint64_t LoadUpToWord(const char* at, size_t size) {
  const auto byte = [at](size_t i) { return uint64_t{static_cast<uint8_t>(at[i])} << 8 * i; };
  const auto four = [at](size_t i) {
    uint32_t bytes = 0;
    std::memcpy(&bytes, at + i, sizeof bytes);
    return uint64_t{bytes} << 8 * i;
  };
  if (size >= 4) return four(0) | four(size - 4);
  return size == 0 ? 0 : byte(0) | byte(size / 2) | byte(size - 1);
}

// The first eight bytes, with zeros past the end.
inline uint64_t FirstWord(std::string_view text) {
  return LoadWord(text.data()) & HalfOf(FirstBytes(std::min<size_t>(text.size(), 8)), 0);
}

inline uint64_t LoadBigEndian(const char* at) { return __builtin_bswap64(LoadWord(at)); }

inline void StoreBigEndian(char* at, uint64_t value) {
  value = __builtin_bswap64(value);
  std::memcpy(at, &value, sizeof value);
}

// The length of the longest common prefix, given that the first `known` bytes are equal.
inline size_t CommonPrefix(std::string_view a, std::string_view b, size_t known = 0) {
  const size_t limit = std::min(a.size(), b.size());
  for (size_t at = known; at < limit; at += 8) {
    const uint64_t difference = LoadWord(a.data() + at) ^ LoadWord(b.data() + at);
    if (difference != 0) {
      return std::min(limit, at + static_cast<size_t>(std::countr_zero(difference)) / 8);
    }
  }
  return limit;
}

// Negative, zero or positive, given the length of their common prefix.
inline int CompareAfter(std::string_view a, std::string_view b, size_t common) {
  const int next_a = common < a.size() ? static_cast<uint8_t>(a[common]) : -1;
  const int next_b = common < b.size() ? static_cast<uint8_t>(b[common]) : -1;
  return next_a - next_b;
}

inline int ComparePadded(std::string_view a, std::string_view b) {
  return CompareAfter(a, b, CommonPrefix(a, b));
}

inline bool HasByteBelow(std::string_view text, uint8_t limit) {
  size_t at = 0;
  Block found{};
  for (; at + sizeof(Block) < text.size(); at += sizeof(Block)) {
    found |= BytesBelow(LoadBlock(text.data() + at), limit);
  }
  return AnySet(found |
                (BytesBelow(LoadBlock(text.data() + at), limit) & FirstBytes(text.size() - at)));
}

// Whether `part` starts in `whole`, and so is as padded and lasts as long.
inline bool StartsWithin(std::string_view part, std::string_view whole) {
  return reinterpret_cast<uintptr_t>(part.data()) - reinterpret_cast<uintptr_t>(whole.data()) <
         whole.size();
}

// Short text is read well past its end, and so often into the next cache line.
[[gnu::always_inline]] inline void PrefetchPadded(std::string_view text) {
  __builtin_prefetch(text.data());
  __builtin_prefetch(text.data() + text.size() + 15);
}

inline uint64_t ZigZag(int64_t value) {
  return (static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63);
}

inline int64_t UnZigZag(uint64_t value) {
  return static_cast<int64_t>(value >> 1) ^ -static_cast<int64_t>(value & 1);
}

}  // namespace refold
