#include "runner/daemon/update_log.h"

#include <fmt/core.h>

#include <algorithm>

#include "runner/daemon/log.h"
#include "runner/output/report.h"

namespace refold {
namespace {

using Activity = JobStatus::Activity;
using Lines = std::vector<std::string>;

// Replaces `known` with the first of `lines`, and returns those that it did not hold.
Lines TakeNews(Lines& known, const Lines& lines) {
  constexpr size_t kMostKept = 100;
  const Lines before = std::move(known);
  known.assign(lines.begin(), lines.begin() + std::min(lines.size(), kMostKept));
  Lines news = known;
  std::erase_if(news,
                [&](const std::string& line) { return std::ranges::count(before, line) > 0; });
  return news;
}

void Count(const UpdateReport& report, JobTotals& totals) {
  totals.bytes_read += report.bytes_read;
  totals.bytes_mapped += report.bytes_mapped;
  totals.records_mapped += report.records_mapped;
  if (!report.is_new_generation) return;
  const double seconds = static_cast<double>(report.total_nanos) / 1e9;
  ++totals.updates;
  totals.keys_changed += report.keys_changed;
  totals.seconds += seconds;
  for (size_t i = 0; i < JobTotals::kSeconds.size(); ++i) {
    if (seconds <= JobTotals::kSeconds[i]) ++totals.updates_within[i];
  }
}

}  // namespace

void UpdateLog::NoteWaiting(const Job& job, const std::string& writer) {
  const bool is_news = board_.Edit([&](JobStatus& status) {
    status.activity = writer.empty() ? Activity::kStarting : Activity::kWaiting;
    return std::exchange(status.waiting_for, writer) != writer;
  });
  if (is_news && !writer.empty()) {
    Log(LogLevel::kWarning,
        fmt::format("{}: waiting for {}, which holds the state", job.name, writer));
  }
}

void UpdateLog::NoteWatch(const Job& job, const std::string& shortage) {
  board_.Edit([&](JobStatus& status) { status.is_polling = job.watch.poll || !shortage.empty(); });
  if (std::exchange(shortage_, shortage) != shortage && !shortage.empty()) {
    Log(LogLevel::kWarning, fmt::format("{}: polling instead, since {}", job.name, shortage));
  }
}

void UpdateLog::NoteUpdate(const UpdateReport& report, bool listed) {
  Lines held;
  Lines pending;
  const bool recovered = board_.Edit([&](JobStatus& status) {
    const bool was_healthy = status.is_healthy();
    status.activity = Activity::kIdle;
    status.update_problem.clear();
    held = TakeNews(status.held, report.held);
    pending = TakeNews(status.pending, report.pending);
    Count(report, status.totals);
    return !was_healthy && status.is_healthy();
  });
  const std::string lead = report.job + ": ";
  if (!report.rebuilt_because.empty()) {
    Log(LogLevel::kInfo, lead + "rebuilt, because " + report.rebuilt_because);
  }
  LogSome(LogLevel::kInfo,
          lead + "notice: ", listed ? TakeNews(notices_, report.notices) : report.notices);
  LogSome(LogLevel::kInfo, lead + "pending: ", pending);
  LogSome(LogLevel::kError, lead + "held: ", held);
  if (!std::exchange(has_updated_, true) || report.is_new_generation) {
    Log(LogLevel::kInfo, Summarize(report));
  }
  if (recovered) Log(LogLevel::kInfo, lead + "healthy again");
}

void UpdateLog::NoteWarnings(const Job& job, const Lines& warnings) {
  LogSome(LogLevel::kWarning, job.name + ": ", TakeNews(warnings_, warnings));
}

void UpdateLog::NoteFailure(const Job& job, const std::string& problem) {
  const bool is_news = board_.Edit([&](JobStatus& status) {
    status.activity = Activity::kIdle;
    ++status.totals.failures;
    return std::exchange(status.update_problem, problem) != problem;
  });
  if (is_news) Log(LogLevel::kError, fmt::format("{}: {}", job.name, problem));
}

}  // namespace refold
