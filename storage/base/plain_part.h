#pragma once

#include <string_view>

#include "refold/key.h"
#include "storage/base/print_whole.h"
#include "storage/base/short_number.h"

// Most keys are one part: text that needs no escapes, or a whole number that fits a word.
namespace refold {

// Copies text that need not be padded, word by word. False if any byte is below `limit`.
inline bool CopyUnlessBelow(char* out, std::string_view text, uint8_t limit) {
  constexpr uint64_t kEachByte = 0x0101010101010101;
  uint64_t below = 0;
  const auto copy = [&]<typename Word>(size_t at, Word word) {
    std::memcpy(&word, text.data() + at, sizeof word);
    std::memcpy(out + at, &word, sizeof word);
    below |= static_cast<Word>((word - kEachByte * limit) & ~uint64_t{word} & kEachByte * 0x80);
  };
  if (text.size() >= 8) {
    for (size_t at = 0; at + 8 < text.size(); at += 8) copy(at, uint64_t{});
    copy(text.size() - 8, uint64_t{});
  } else if (text.size() >= 4) {
    copy(0, uint32_t{});
    copy(text.size() - 4, uint32_t{});
  } else {
    for (size_t at = 0; at < text.size(); ++at) copy(at, uint8_t{});
  }
  return below == 0;
}

// What WritePlainPart needs beyond the size of the key.
inline constexpr size_t kPlainPartRoom = 24;

// If `encoded` is such a key, writes its text and returns the end. Otherwise null.
[[gnu::always_inline]] inline char* WritePlainPart(char* out, std::string_view encoded) {
  if (encoded.size() < 2) return nullptr;
  const auto tag = static_cast<uint8_t>(encoded.front());
  const size_t length = encoded.size() - 1;
  if (tag == kTextTag) {
    const bool plain = encoded.back() == 0 && CopyUnlessBelow(out, {&encoded[1], length - 1}, 2);
    return plain ? out + length - 1 : nullptr;
  }
  const uint64_t invert = -static_cast<uint64_t>(tag < kZeroTag);
  if (length > 8 || tag != static_cast<uint8_t>(kZeroTag + (length ^ invert))) return nullptr;
  const uint64_t field =
      __builtin_bswap64(LoadUpToWord(&encoded[1], length) ^ invert) >> (64 - 8 * length);
  if ((field & 1) != 0) return nullptr;
  *out = '-';
  return PrintWhole(out + (invert & 1), field >> 1);
}

}  // namespace refold
