#pragma once

#include <cstddef>
#include <cstdint>

namespace refold {

// The loops that use the widest vectors that this CPU has.
struct VectorCode {
  // Bit i is set if block[i], of 64, is one of the six bytes at `set`.
  uint64_t (*match_block)(const char* block, const uint8_t* set);
  void (*sort_words)(uint64_t* words, size_t count);
};

extern const VectorCode kVectorCode;

}  // namespace refold
