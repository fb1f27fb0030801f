#include "storage/base/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

namespace refold {

void RunOnThreads(size_t threads, const std::function<void()>& work,
                  const std::function<void()>& on_failure) {
  std::atomic<bool> failed = false;
  std::exception_ptr first;
  const auto guarded = [&] {
    try {
      work();
    } catch (...) {
      if (!failed.exchange(true)) first = std::current_exception();
      on_failure();
    }
  };
  {
    std::vector<std::jthread> others;
    for (size_t i = 1; i < threads; ++i) others.emplace_back(guarded);
    guarded();
  }
  if (first) std::rethrow_exception(first);
}

void ParallelFor(size_t threads, size_t count, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  RunOnThreads(
      std::min(threads, count),
      [&] {
        for (size_t i = next++; i < count; i = next++) work(i);
      },
      [&] { next = count; });
}

}  // namespace refold
