#pragma once

#include <atomic>
#include <cstdint>

#include "refold/error.h"

namespace refold {

// Lets another thread, or a signal handler, follow and stop long work.
struct Monitor {
  enum class Stage : uint8_t { kScanning, kMapping, kReducing, kWriting };

  std::atomic<bool> stop = false;
  std::atomic<Stage> stage = Stage::kScanning;
  std::atomic<uint64_t> done_bytes = 0;
  std::atomic<uint64_t> total_bytes = 0;  // 0 if unknown

  void Begin(Stage next, uint64_t total) {
    done_bytes = 0;
    total_bytes = total;
    stage = next;
  }
  void CheckStop() const {
    if (stop.load(std::memory_order_relaxed)) throw Error("interrupted", Error::Kind::kInterrupted);
  }
};

}  // namespace refold
