#include "runner/daemon/publisher.h"

#include <fmt/core.h>

#include "runner/daemon/log.h"
#include "runner/output/publish.h"

namespace refold {
namespace {

constexpr std::chrono::milliseconds kRetryAfter{1000};
constexpr std::chrono::milliseconds kLookAgainAfter{10};

// Such an output need not wait for other jobs' rebuilds to leave room.
bool IsSmall(const View* view) {
  constexpr int64_t kSmallKeys = 100'000;
  return view == nullptr || view->head().keys < kSmallKeys;
}

}  // namespace

std::shared_ptr<const Job> Publisher::job() const {
  const std::lock_guard lock(job_mutex_);
  return job_;
}

void Publisher::Request(std::shared_ptr<const Job> job) {
  const bool has_output = !job->output.path.empty();
  {
    const std::lock_guard lock(job_mutex_);
    job_ = std::move(job);
  }
  if (has_output) return chore_.Request();
  board_.Edit([](JobStatus& status) { status.output_problem.clear(); });
}

void Publisher::PublishNow() { Write(Budget::Work::kLong, /*again=*/true); }

void Publisher::Finish() {
  chore_.Stop();
  TryWrite(Budget::Work::kBrief);
}

void Publisher::Write(Budget::Work work, bool again) {
  const std::lock_guard lock(writing_);
  wrote_ = false;
  const std::shared_ptr<const Job> wanted = job();
  if (!wanted || wanted->output.path.empty()) return;
  auto watch = std::make_unique<WatchSet>(notifier_, [this] { chore_.Request(); });
  if (!wanted->watch.poll) watch->WatchFile(wanted->output.path);
  watch_ = std::move(watch);

  const Budget::Share share(budget_, IsSmall(board_.view().get()) ? Budget::Work::kBrief : work,
                            monitor_);
  const std::shared_ptr<const View> view = board_.view();
  if (!view || &view->job() != wanted.get()) return;
  // Publish can tell that a file is up to date, but would write to a pipe every time.
  std::string result = fmt::format("{} {} {}", view->head().identity,
                                   view->head().result_generation, wanted->definition);
  if (!again && result == written_ && is_other(status(wanted->output.path))) return;
  wrote_ = Publish(*wanted, *view, share.limits(), monitor_);
  if (wrote_) written_ = std::move(result);
  board_.Edit([](JobStatus& status) { status.output_problem.clear(); });
}

std::chrono::milliseconds Publisher::TryWrite(Budget::Work work) {
  try {
    Write(work, /*again=*/false);
    return wrote_ ? job()->watch.output_interval : kLookAgainAfter;
  } catch (const std::exception& failure) {
    const std::string problem = "the output was not written: " +
                                (monitor_.stop ? "there was no time left; the next start does it"
                                               : DescribeFailure(failure));
    const bool is_news = board_.Edit([&](JobStatus& status) {
      return std::exchange(status.output_problem, problem) != problem;
    });
    if (is_news) Log(LogLevel::kError, job()->name + ": " + problem);
    chore_.Request();
    return std::max(kRetryAfter, job()->watch.output_interval);
  }
}

}  // namespace refold
