#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "storage/base/vectors.h"

namespace refold {

// One to six bytes to look for.
class ByteSet {
 public:
  constexpr explicit ByteSet(std::string_view members) {
    for (size_t i = 0; i < bytes.size(); ++i) {
      bytes[i] = static_cast<uint8_t>(members[i < members.size() ? i : 0]);
    }
  }

  std::array<uint8_t, 6> bytes{};
};

// Yields, in order, the position of each byte of padded text that is in a set.
class ByteScanner {
 public:
  // `set` must outlive the scanner.
  ByteScanner(std::string_view padded, const ByteSet& set) : text_(padded), set_(&set) { Load(0); }

  // The size of the text once there are no more.
  size_t Next() {
    while (matches_ == 0) {
      if (block_start_ + kBlock >= text_.size()) return text_.size();
      Load(block_start_ + kBlock);
    }
    const size_t position = block_start_ + static_cast<size_t>(std::countr_zero(matches_));
    matches_ &= matches_ - 1;
    return position;
  }

  // Carries on from `position`. Within the current block that costs next to nothing.
  void SkipTo(size_t position) {
    if (position - block_start_ >= kBlock) Load(position);
    matches_ = block_matches_ & (~uint64_t{0} << (position - block_start_));
  }

 private:
  static constexpr size_t kBlock = 64;

  void Load(size_t start) {
    block_start_ = start;
    block_matches_ = 0;
    if (start < text_.size()) {
      block_matches_ = kVectorCode.match_block(text_.data() + start, set_->bytes.data());
      const size_t left = text_.size() - start;
      if (left < kBlock) block_matches_ &= (uint64_t{1} << left) - 1;
    }
    matches_ = block_matches_;
  }

  std::string_view text_;
  const ByteSet* set_;
  size_t block_start_ = 0;
  uint64_t block_matches_ = 0;
  uint64_t matches_ = 0;  // those of the block that are still to come
};

}  // namespace refold
