#include "runner/daemon/chore.h"

#include <utility>

namespace refold {

void Chore::Request() {
  const std::lock_guard lock(mutex_);
  if (stopping_ || std::exchange(requested_, true)) return;
  if (!thread_.joinable()) thread_ = std::thread([this] { Run(); });
  changed_.notify_one();
}

void Chore::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    changed_.notify_one();
  }
  if (thread_.joinable()) thread_.join();
}

void Chore::Run() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return requested_ || stopping_; });
    if (stopping_) return;
    requested_ = false;
    lock.unlock();
    const std::chrono::milliseconds rest = work_();
    lock.lock();
    changed_.wait_for(lock, rest, [&] { return stopping_; });
  }
}

}  // namespace refold
