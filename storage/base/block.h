#pragma once

#include <array>
#include <cstdint>
#include <cstring>

// Sixteen bytes in a register, on any CPU. A load is slow if it spans stores that are still on
// their way to memory, so short keys are put together here and then stored whole.
namespace refold {

using Block = uint8_t __attribute__((vector_size(16)));

inline Block LoadBlock(const void* at) {
  Block block;
  std::memcpy(&block, at, sizeof block);
  return block;
}

inline void StoreBlock(void* at, Block block) { std::memcpy(at, &block, sizeof block); }

// All ones in the first `count` bytes, up to 16.
inline Block FirstBytes(size_t count) {
  static constexpr std::array<uint64_t, 4> kOnesThenZeros = {~uint64_t{0}, ~uint64_t{0}, 0, 0};
  return LoadBlock(reinterpret_cast<const char*>(kOnesThenZeros.data()) + sizeof(Block) - count);
}

// All ones in each byte that is below `limit`.
inline Block BytesBelow(Block block, uint8_t limit) {
  return reinterpret_cast<Block>(block < limit);
}

inline bool AnySet(Block block) {
  using Words = uint64_t __attribute__((vector_size(16)));
  const auto words = reinterpret_cast<Words>(block);
  return (words[0] | words[1]) != 0;
}

// `first`, then all but the last byte of `block`.
inline Block Prepend(uint8_t first, Block block) {
  return __builtin_shufflevector(Block{}, block, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27,
                                 28, 29, 30) |
         Block{first};
}

}  // namespace refold
