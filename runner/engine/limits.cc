#include "runner/engine/limits.h"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>

#include "refold/error.h"
#include "storage/base/text.h"

namespace refold {
namespace {

constexpr uint64_t kMiB = uint64_t{1} << 20;
// The program, its libraries, and RocksDB's cache and memtables.
constexpr uint64_t kFixedBytes = 40 * kMiB;
constexpr uint64_t kLeastThreadBytes = 24 * kMiB;
// What files may take even of the least memory: many files are small, and leave the buffers so.
constexpr uint64_t kSpareBytes = 16 * kMiB;
// A file in hand takes about 1 KiB.
constexpr uint64_t kUsableBytesPerFileInHand = 16 << 10;

// In pages as they are read and written, in its group and in its row.
constexpr uint64_t kCopiesOfAValue = 15;
constexpr uint64_t kCopiesWhileMapping = 8;

size_t UsableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<size_t>(CPU_COUNT(&cores))
                                                         : 1;
}

}  // namespace

Limits Limits::For(uint64_t memory, size_t threads) {
  const uint64_t usable = std::max(memory, kLeastMemory) - kFixedBytes;
  Limits limits;
  limits.memory = usable + kFixedBytes;
  limits.lone_memory = limits.memory;
  limits.most_file_bytes = usable - kLeastThreadBytes + kSpareBytes;
  limits.files_at_once = std::min<size_t>(32768, usable / kUsableBytesPerFileInHand);
  limits.threads =
      std::min<size_t>(threads > 0 ? threads : UsableCores(), usable / kLeastThreadBytes);
  const uint64_t share = usable / limits.threads;
  limits.segment_bytes = std::min<size_t>(kMostSegmentBytes, share / 16);
  limits.collector_bytes = std::min(512 * kMiB, share / 4);
  limits.group_bytes = std::min(64 * kMiB, share / 16);
  limits.sort_bytes = std::min(512 * kMiB, usable / 8);
  limits.merge.threads = limits.threads;
  limits.merge.open_bytes = share / 2;
  limits.merge.page_bytes = std::clamp<size_t>(share / 16384, 4096, 32768);
  return limits;
}

size_t Limits::SharedRecordBytes() const {
  return (memory - kFixedBytes) / threads / kCopiesWhileMapping;
}

size_t Limits::LoneRecordBytes(size_t copies) const { return (lone_memory - kFixedBytes) / copies; }

void Limits::CheckValueBytes(uint64_t bytes) const {
  if (bytes <= LoneRecordBytes(kCopiesOfAValue)) return;
  const uint64_t needed = (bytes * kCopiesOfAValue + kFixedBytes + file_bytes) / kMiB + 2;
  throw Error(fmt::format("a value of {} is too large for --memory; raise that to {}MiB",
                          FormatBytes(bytes), needed));
}

void Limits::MakeRoomForValue(uint64_t bytes) {
  if (bytes == 0) return;
  threads = std::clamp<size_t>((memory - kFixedBytes) / kCopiesOfAValue / bytes, 1, threads);
  merge.threads = std::min(merge.threads, threads);
}

void Limits::CheckFileBytes(uint64_t bytes) const {
  if (bytes <= most_file_bytes) return;
  constexpr uint64_t kTypicalPathBytes = 30;
  constexpr uint64_t kPerFile = BytesForFiles(1, kTypicalPathBytes);
  throw Error(fmt::format(
      "the job has too many files for --memory, which has room for about {}; raise it by {} for "
      "every 100,000 more, or split the input among several jobs",
      Counted(most_file_bytes / kPerFile / 1000 * 1000, "file"), FormatBytes(100'000 * kPerFile)));
}

void Limits::SetAsideForFiles(uint64_t bytes) {
  CheckFileBytes(bytes);
  // So a job's first thousands of files change nothing, and its segments are cut as ever.
  if (bytes <= std::max(file_bytes, kSpareBytes)) return;
  const Limits less = For(memory - std::min(memory, bytes - file_bytes), threads);
  lone_memory -= memory - less.memory;
  memory = less.memory;
  file_bytes = bytes;
  for (size_t Limits::*const field :
       {&Limits::files_at_once, &Limits::threads, &Limits::segment_bytes, &Limits::collector_bytes,
        &Limits::group_bytes, &Limits::sort_bytes}) {
    this->*field = std::min(this->*field, less.*field);
  }
  for (size_t MergeLimits::*const field :
       {&MergeLimits::threads, &MergeLimits::open_bytes, &MergeLimits::page_bytes}) {
    merge.*field = std::min(merge.*field, less.merge.*field);
  }
}

}  // namespace refold
