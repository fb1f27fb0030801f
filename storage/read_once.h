#pragma once

#include <memory>

namespace rocksdb {
class FSRandomAccessFile;
}

// A run is read once, when it is merged, and again only when its text goes. The pages that it
// leaves in the kernel's cache are better used for the shuffle that the merge writes.
namespace refold {

// Whether what this thread reads from now on is of that kind.
void SetReadingOnce(bool once);

// Drops long stretches from the cache when they have been read in that way.
std::unique_ptr<rocksdb::FSRandomAccessFile> DroppingWhatIsReadOnce(
    std::unique_ptr<rocksdb::FSRandomAccessFile> file);

}  // namespace refold
