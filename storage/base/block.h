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

// Bytes 0 to 7, or 8 to 15.
inline uint64_t HalfOf(Block block, size_t half) {
  using Words = uint64_t __attribute__((vector_size(16)));
  return reinterpret_cast<Words>(block)[half];
}

inline bool AnySet(Block block) { return (HalfOf(block, 0) | HalfOf(block, 1)) != 0; }

// The low four bits of each byte, as a number that the first byte leads.
inline uint64_t LowNibbles(Block block) {
  using Pairs = uint16_t __attribute__((vector_size(16)));
  using Packed = uint8_t __attribute__((vector_size(8)));
  const auto pairs = reinterpret_cast<Pairs>(block & 0x0F);
  return __builtin_bswap64(
      reinterpret_cast<uint64_t>(__builtin_convertvector(pairs << 4 | pairs >> 8, Packed)));
}

// `first`, then all but the last byte of `block`.
inline Block Prepend(uint8_t first, Block block) {
  return __builtin_shufflevector(Block{}, block, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27,
                                 28, 29, 30) |
         Block{first};
}

}  // namespace refold
