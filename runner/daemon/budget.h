#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "runner/engine/limits.h"
#include "runner/engine/monitor.h"

namespace refold {

// Shares the process's memory and threads among work that runs at once. A share is half of the
// memory that is left, so there is room for what comes next, and the last one is kept for brief
// work, so that rebuilds cannot hold up small updates.
class Budget {
 public:
  enum class Work : uint8_t {
    kBrief,
    kLong,
    kBackground,  // long, on half of the idle threads, which updates may take as well
  };

  // What one job's files take, also between its updates.
  class Files {
   public:
    explicit Files(Budget& budget) : budget_(budget) {}
    Files(const Files&) = delete;
    Files& operator=(const Files&) = delete;
    ~Files() { Set(0); }

    // See Limits::BytesForFiles.
    void Set(uint64_t bytes);
    // A share's limits, with the room that the other jobs leave for this one's files.
    Limits Within(Limits share) const;

   private:
    Budget& budget_;
    int64_t bytes_ = 0;
  };

  class Share {
   public:
    // Waits for room. Throws if `monitor` is stopped meanwhile.
    Share(Budget& budget, Work work, const Monitor& monitor);
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share();

    const Limits& limits() const { return limits_; }

   private:
    Budget& budget_;
    bool is_brief_;
    int64_t bytes_ = 0;
    int64_t threads_ = 0;
    Limits limits_;
  };

  // 0 threads: the usable cores.
  Budget(uint64_t memory, size_t threads);

  // Each open job keeps some memory for its recent writes.
  void SetJobCount(size_t jobs);

 private:
  int64_t FreeBytes() const;
  bool HasRoom(bool brief) const;

  const int64_t memory_;
  const int64_t threads_;
  std::mutex mutex_;
  std::condition_variable returned_;
  int64_t jobs_ = 0;
  int64_t file_bytes_ = 0;
  int64_t bytes_taken_ = 0;
  int64_t threads_taken_ = 0;
  int brief_shares_ = 0;
  int long_shares_ = 0;
};

}  // namespace refold
