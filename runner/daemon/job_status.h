#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "runner/query/view.h"

namespace refold {

// Sums over the generations that this process has committed.
struct JobTotals {
  // The upper bounds of `updates_within`.
  static constexpr std::array kSeconds = {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1,
                                          0.25,  0.5,    1.0,   2.5,  10.0,  60.0, 600.0};

  uint64_t updates = 0;
  uint64_t failures = 0;
  uint64_t bytes_read = 0;
  uint64_t bytes_mapped = 0;
  uint64_t records_mapped = 0;
  uint64_t keys_changed = 0;
  double seconds = 0;
  std::array<uint64_t, kSeconds.size()> updates_within{};
};

// How a job is doing in the daemon. Problems give the place, the cause and the fix.
struct JobStatus {
  enum class Activity : uint8_t { kStarting, kWaiting, kRebuilding, kUpdating, kIdle };

  Activity activity = Activity::kStarting;
  bool is_polling = false;
  std::string waiting_for;  // the process that holds the state
  std::string update_problem;
  std::string output_problem;
  std::vector<std::string> held;  // the first few
  std::vector<std::string> pending;
  JobTotals totals;

  bool is_healthy() const {
    return update_problem.empty() && output_problem.empty() && held.empty();
  }
};

// Where a job's threads post what the others may read.
class JobBoard {
 public:
  // Null until there is a result. Let go of it soon: it holds its generation's files.
  std::shared_ptr<const View> view() const {
    const std::lock_guard lock(mutex_);
    return view_;
  }
  void set_view(std::shared_ptr<const View> view) {
    const std::lock_guard lock(mutex_);
    view_.swap(view);
  }

  JobStatus status() const {
    const std::lock_guard lock(mutex_);
    return status_;
  }
  // Returns what `edit` does.
  auto Edit(const auto& edit) {
    const std::lock_guard lock(mutex_);
    return edit(status_);
  }

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const View> view_;
  JobStatus status_;
};

}  // namespace refold
