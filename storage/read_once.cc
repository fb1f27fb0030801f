#include "storage/read_once.h"

#include <rocksdb/file_system.h>

#include <boost/icl/interval_set.hpp>
#include <mutex>

namespace refold {
namespace {

// The kernel drops only whole folios, which can be larger still, so each call covers those before.
constexpr uint64_t kDropEveryBytes = uint64_t{256} << 10;

thread_local bool reading_once = false;

class DroppingReader final : public rocksdb::FSRandomAccessFileOwnerWrapper {
 public:
  using FSRandomAccessFileOwnerWrapper::FSRandomAccessFileOwnerWrapper;

  rocksdb::IOStatus Read(uint64_t offset, size_t size, const rocksdb::IOOptions& options,
                         rocksdb::Slice* result, char* scratch,
                         rocksdb::IODebugContext* debug) const override {
    if (reading_once && size > 0) DropBefore(offset, offset + size);
    return target()->Read(offset, size, options, result, scratch, debug);
  }

 private:
  void DropBefore(uint64_t offset, uint64_t end) const {
    std::unique_lock lock(mutex_);
    const auto before = read_.find(offset - 1);
    // The block that a range of keys starts in is read again for the range before it.
    const uint64_t start = before == read_.end() ? end - 1 : before->lower();
    read_.add(boost::icl::interval<uint64_t>::right_open(start, end));
    lock.unlock();
    if (start + kDropEveryBytes / 2 > offset || offset / kDropEveryBytes == end / kDropEveryBytes) {
      return;
    }
    target()->InvalidateCache(start, offset - start).PermitUncheckedError();
  }

  mutable std::mutex mutex_;
  mutable boost::icl::interval_set<uint64_t> read_;
};

}  // namespace

void SetReadingOnce(bool once) { reading_once = once; }

std::unique_ptr<rocksdb::FSRandomAccessFile> DroppingWhatIsReadOnce(
    std::unique_ptr<rocksdb::FSRandomAccessFile> file) {
  return std::make_unique<DroppingReader>(std::move(file));
}

}  // namespace refold
