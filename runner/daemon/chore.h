#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace refold {

// Work on a thread of its own that is done once however often it was asked for meanwhile.
class Chore {
 public:
  // `work` must not throw. It returns how long to rest before it is done again.
  explicit Chore(std::function<std::chrono::milliseconds()> work) : work_(std::move(work)) {}
  Chore(const Chore&) = delete;
  Chore& operator=(const Chore&) = delete;
  ~Chore() { Stop(); }

  // Any thread may call it, that of `work` too.
  void Request();
  // Waits for work that is under way, and drops any that is only asked for.
  void Stop();

 private:
  void Run();

  std::function<std::chrono::milliseconds()> work_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool requested_ = false;
  bool stopping_ = false;
  std::thread thread_;  // started by the first request
};

}  // namespace refold
