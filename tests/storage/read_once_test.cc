#include "storage/read_once.h"

#include <gtest/gtest.h>
#include <rocksdb/file_system.h>

#include <algorithm>

namespace refold {
namespace {

constexpr uint64_t kBlockBytes = 30'000;
constexpr uint64_t kBlocks = 200;

// Some file systems never drop a page, so this stands in for the kernel's cache.
class CachedBlocks final : public rocksdb::FSRandomAccessFile {
 public:
  rocksdb::IOStatus Read(uint64_t offset, size_t /*size*/, const rocksdb::IOOptions& /*options*/,
                         rocksdb::Slice* /*result*/, char* /*scratch*/,
                         rocksdb::IODebugContext* /*debug*/) const override {
    EXPECT_TRUE(cached.at(offset / kBlockBytes)) << "block " << offset / kBlockBytes;
    return rocksdb::IOStatus::OK();
  }
  rocksdb::IOStatus InvalidateCache(size_t offset, size_t size) override {
    for (uint64_t block = (offset + kBlockBytes - 1) / kBlockBytes;
         block < (offset + size) / kBlockBytes; ++block) {
      cached.at(block) = false;
    }
    return rocksdb::IOStatus::OK();
  }

  std::vector<bool> cached = std::vector(kBlocks, true);
};

// Reads two ranges side by side, as a merge does. They share a block.
int64_t BlocksLeftCached(bool once) {
  auto owned = std::make_unique<CachedBlocks>();
  const CachedBlocks& blocks = *owned;
  const auto file = DroppingWhatIsReadOnce(std::move(owned));
  SetReadingOnce(once);
  for (uint64_t step = 0; step <= kBlocks / 2; ++step) {
    for (const uint64_t block : {kBlocks / 2 + step, step}) {
      if (block == kBlocks) continue;
      EXPECT_TRUE(file->Read(block * kBlockBytes, kBlockBytes, {}, nullptr, nullptr, nullptr).ok());
    }
  }
  SetReadingOnce(false);
  return std::ranges::count(blocks.cached, true);
}

TEST(ReadOnce, DropsOnlyWhatNoRangeStillNeeds) {
  EXPECT_LT(BlocksLeftCached(/*once=*/true), kBlocks / 8);
  EXPECT_EQ(BlocksLeftCached(/*once=*/false), kBlocks);
}

}  // namespace
}  // namespace refold
