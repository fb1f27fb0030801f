#pragma once

#include <cstddef>
#include <cstdint>

namespace refold {

// The loops that use the widest vectors that this CPU has.
struct VectorCode {
  // Bit i is set if block[i], of 64, is one of the six bytes at `set`.
  uint64_t (*match_block)(const char* block, const uint8_t* set);
  // Writes the offset of each such byte in padded text, and up to 16 more numbers. Returns the end
  // of the offsets.
  int32_t* (*find_bytes)(const char* text, size_t size, const uint8_t* set, int32_t* out);
  void (*sort_words)(uint64_t* words, size_t count);
};

extern const VectorCode kVectorCode;

}  // namespace refold
