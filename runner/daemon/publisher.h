#pragma once

#include <memory>
#include <mutex>

#include "runner/daemon/budget.h"
#include "runner/daemon/chore.h"
#include "runner/daemon/job_status.h"
#include "runner/daemon/notifier.h"

namespace refold {

// Keeps a job's output file up to date with the view on its board, off the commit path.
class Publisher {
 public:
  // `monitor` stops the writing for good.
  Publisher(JobBoard& board, Budget& budget, Notifier& notifier, Monitor& monitor)
      : board_(board), budget_(budget), notifier_(notifier), monitor_(monitor) {}
  ~Publisher() { chore_.Stop(); }

  // After an update of `job`. The file follows within its `output_interval`.
  void Request(std::shared_ptr<const Job> job);
  // Does not wait for the interval. Throws if the file cannot be written.
  void PublishNow();
  // Writes what is still due, and nothing after that.
  void Finish();

 private:
  std::shared_ptr<const Job> job() const;
  void Write(Budget::Work work, bool again);
  std::chrono::milliseconds TryWrite(Budget::Work work);

  JobBoard& board_;
  Budget& budget_;
  Notifier& notifier_;
  Monitor& monitor_;
  mutable std::mutex job_mutex_;
  std::shared_ptr<const Job> job_;
  std::mutex writing_;
  std::string written_;              // names the last result
  std::atomic<bool> wrote_ = false;  // in the last attempt
  Chore chore_{[this] { return TryWrite(Budget::Work::kBackground); }};
  std::unique_ptr<WatchSet> watch_;
};

}  // namespace refold
