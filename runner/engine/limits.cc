#include "runner/engine/limits.h"

#include <sched.h>

#include <algorithm>

namespace refold {
namespace {

constexpr uint64_t kMiB = uint64_t{1} << 20;
// The program, its libraries, and RocksDB's cache and memtables.
constexpr uint64_t kFixedBytes = 40 * kMiB;
constexpr uint64_t kLeastThreadBytes = 24 * kMiB;

size_t UsableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<size_t>(CPU_COUNT(&cores))
                                                         : 1;
}

}  // namespace

Limits Limits::For(uint64_t memory, size_t threads) {
  const uint64_t usable = std::max(memory, kLeastMemory) - kFixedBytes;
  Limits limits;
  limits.threads =
      std::min<size_t>(threads > 0 ? threads : UsableCores(), usable / kLeastThreadBytes);
  const uint64_t share = usable / limits.threads;
  limits.segment_bytes = std::min(6 * kMiB, share / 16);
  limits.collector_bytes = std::min(512 * kMiB, share / 4);
  limits.group_bytes = std::min(64 * kMiB, share / 16);
  limits.sort_bytes = std::min(512 * kMiB, usable / 8);
  limits.merge.threads = limits.threads;
  limits.merge.open_bytes = share / 2;
  limits.merge.page_bytes = std::clamp<size_t>(share / 16384, 4096, 32768);
  return limits;
}

}  // namespace refold
