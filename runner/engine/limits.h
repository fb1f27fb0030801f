#pragma once

#include <cstddef>
#include <cstdint>

#include "storage/feed.h"
#include "storage/run_set.h"

namespace refold {

// How work is cut up. None of it affects results, so tests shrink it to cross every boundary.
struct Limits {
  static constexpr uint64_t kDefaultMemory = uint64_t{1} << 30;
  static constexpr uint64_t kLeastMemory = uint64_t{64} << 20;
  static constexpr size_t kMostSegmentBytes = size_t{6} << 20;

  // Keeps the process within `memory`, with fewer threads if need be. 0 threads: the usable cores.
  static Limits For(uint64_t memory = kDefaultMemory, size_t threads = 0);

  // What keeping track of files takes at most, in an update that changes them all.
  static constexpr uint64_t BytesForFiles(uint64_t count, uint64_t path_bytes) {
    return 600 * count + 3 * path_bytes;
  }
  // Throws if `bytes` of that do not fit.
  void CheckFileBytes(uint64_t bytes) const;
  // Shrinks the rest to make room for them.
  void SetAsideForFiles(uint64_t bytes);

  // The longest record that fits while all threads map, and while one does. `copies` is how many
  // times its size reading it takes.
  size_t SharedRecordBytes() const;
  size_t LoneRecordBytes(size_t copies) const;
  // Throws if a value of this size cannot be kept.
  void CheckValueBytes(uint64_t bytes) const;
  // Leaves as many threads as have room for such a value each.
  void MakeRoomForValue(uint64_t bytes);

  uint64_t memory = 0;           // that the rest was made to fit
  uint64_t lone_memory = 0;      // for one huge record: more, if the process has other work
  uint64_t file_bytes = 0;       // set aside, beyond `memory`
  uint64_t most_file_bytes = 0;  // that leave enough for one thread
  size_t files_at_once = 0;      // that are mapped before their rows are packed
  size_t threads = 1;
  size_t segment_bytes = 0;
  size_t collector_bytes = 0;  // emits that a thread holds before it writes a run
  size_t list_chunk_bytes = size_t{16} << 10;
  size_t checkpoint_bytes = size_t{32} << 20;  // input that a thread maps before it stores its runs
  size_t page_bytes = 1024;                    // of the shuffle
  size_t logged_commit_bytes = size_t{4} << 20;
  size_t group_bytes = 0;  // of one key, or of one change in the feed, in memory
  size_t sort_bytes = 0;   // of rows for `sort_by`, in memory
  size_t export_chunk_bytes = size_t{128} << 10;
  MergeLimits merge;
  FeedLimits feed;
};

}  // namespace refold
