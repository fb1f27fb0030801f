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

  // Keeps the process within `memory`, with fewer threads if need be. 0 threads: the usable cores.
  static Limits For(uint64_t memory = kDefaultMemory, size_t threads = 0);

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
