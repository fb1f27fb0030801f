#include "storage/base/arena.h"

namespace refold {
namespace {

constexpr size_t kBlockBytes = size_t{32} << 10;

}  // namespace

void Arena::NextBlock(size_t bytes) {
  if (used_blocks_ == blocks_.size()) blocks_.emplace_back();
  Buffer& block = blocks_[used_blocks_++];
  end_ = block.Reserve(std::max(bytes, kBlockBytes));
  limit_ = end_ + block.capacity();
}

void Arena::Clear() {
  for (size_t i = 0; i < used_blocks_; ++i) {
    if (blocks_[i].capacity() > 2 * kBlockBytes) blocks_[i] = Buffer();
  }
  used_blocks_ = 0;
  end_ = nullptr;
  limit_ = nullptr;
}

}  // namespace refold
