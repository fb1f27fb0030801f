#pragma once

#include <cstddef>
#include <functional>

namespace refold {

// Runs `work` on `threads` threads, the caller's among them, and waits. If any throws, `on_failure`
// is called to release the others, and the first exception is thrown again here.
void RunOnThreads(size_t threads, const std::function<void()>& work,
                  const std::function<void()>& on_failure);

// Calls `work` for 0 to count - 1, in about that order. Starts no more once one has thrown.
void ParallelFor(size_t threads, size_t count, const std::function<void(size_t)>& work);

}  // namespace refold
