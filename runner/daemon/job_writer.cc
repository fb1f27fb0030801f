#include "runner/daemon/job_writer.h"

#include <malloc.h>

#include <algorithm>

#include "runner/daemon/log.h"
#include "runner/engine/null_fields.h"

namespace refold {
namespace {

using namespace std::chrono_literals;
using Activity = JobStatus::Activity;

constexpr std::chrono::milliseconds kLockInterval = 200ms;
constexpr std::chrono::milliseconds kFallbackPoll = 1s;
constexpr std::chrono::milliseconds kBriefUpdate = 1s;
constexpr std::chrono::milliseconds kLeastBackoff = 100ms;
constexpr std::chrono::milliseconds kMostBackoff = 5s;

bool IsResultOf(const View* view, const Job& job) {
  return view != nullptr && view->head().fingerprint == job.fingerprint;
}

std::chrono::milliseconds Maintain(const std::function<void()>& task, const std::string& name) {
  try {
    if (task) task();
    return 100ms;
  } catch (const std::exception& failure) {
    const auto* error = dynamic_cast<const Error*>(&failure);
    if (error == nullptr || error->kind() != Error::Kind::kInterrupted) {
      Log(LogLevel::kWarning, name + ": could not compact: " + DescribeFailure(failure));
    }
    return kMostBackoff;
  }
}

}  // namespace

void JobWriter::Run() {
  while (std::optional<Agenda::Turn> turn = agenda_.Next(not_before_, next_look_)) {
    if (turn->job != job_) Adopt(std::move(turn->job));
    if (turn->errand) {
      RunErrand(*turn->errand);
      continue;
    }
    const Clock::time_point started = Clock::now();
    try {
      if (OwnState()) Refresh(turn->is_forced);
    } catch (const std::exception& failure) {
      NoteFailure(failure, started);
    }
  }
  watch_.reset();
  if (store_ && store_->database()) store_->database()->Abandon();
  if (publisher_) publisher_->Finish();
  Release();
}

void JobWriter::Adopt(std::shared_ptr<const Job> job) {
  job_ = std::move(job);
  watch_.emplace(services_.notifier, job_, [this] { agenda_.NoteEvent(); });
  is_in_step_ = false;
  backoff_ = {};
}

bool JobWriter::OwnState() {
  const StateFolder folder(job_->state);
  if (store_) {
    // A lock on a deleted file keeps nobody out.
    const std::optional<FileStat> now = StatPath(folder.LockFile());
    if (now && lock_stat_ && now->SameFile(*lock_stat_)) return true;
    Log(LogLevel::kWarning, job_->name + ": its state was deleted or replaced; starting over");
    Release();
  }
  store_ = JobStore::TryLock(job_->state, "refold watch");
  log_.NoteWaiting(*job_, store_ ? "" : folder.Writer());
  const std::shared_ptr<const View> view = board_.view();
  if (!view || view->head().generation != folder.ReportedGeneration()) ServeFromDisk();
  if (!store_) {
    agenda_.NoteTried(job_);
    not_before_ = next_look_ = Clock::now() + kLockInterval;
    return false;
  }
  lock_stat_ = StatPath(folder.LockFile());
  listener_ = services_.listen(*job_);
  publisher_.emplace(board_, services_.budget, services_.notifier, output_monitor_);
  maintainer_.emplace([this, name = job_->name] {
    std::unique_lock lock(maintenance_mutex_);
    const std::function<void()> task = std::exchange(maintenance_, nullptr);
    lock.unlock();
    return Maintain(task, name);
  });
  return true;
}

void JobWriter::Release() {
  listener_.reset();
  publisher_.reset();
  maintainer_.reset();
  maintenance_ = nullptr;
  board_.set_view(nullptr);
  store_.reset();
  file_memory_.Set(0);
  is_in_step_ = false;
}

// As any other process would read it, which leaves the database free to be opened for writing.
void JobWriter::ServeFromDisk() {
  try {
    board_.set_view(View::TryOpen(job_));
  } catch (const Error&) {
    board_.set_view(nullptr);  // the next update reports what is wrong
  }
  services_.on_progress(*job_);
}

void JobWriter::RunErrand(const Errand& errand) {
  try {
    if (!OwnState()) throw Error("another process holds the state", Error::Kind::kInterrupted);
    errand.on_result(errand.work(*this));
  } catch (const Error& error) {
    is_in_step_ = false;  // it may have left the store without its catalog
    errand.on_error(error);
  } catch (const std::exception& failure) {
    is_in_step_ = false;
    errand.on_error(Error(DescribeFailure(failure)));
  }
}

UpdateReport JobWriter::CatchUp(bool rebuild) {
  const Clock::time_point started = Clock::now();
  UpdateReport report;
  try {
    // The hints stay for the next refresh, which finds little left to do.
    report = Commit({.rebuild = rebuild});
  } catch (const std::exception& failure) {
    NoteFailure(failure, started);
    throw;
  }
  publisher_->PublishNow();
  return report;
}

void JobWriter::Refresh(bool forced) {
  const bool awaits_upstream = std::ranges::any_of(job_->inputs, [&](const InputSpec& input) {
    return input.upstream && services_.is_unready(*input.upstream);
  });
  if (awaits_upstream) {
    is_in_step_ = false;
    next_look_ = Clock::now() + kLockInterval;
    return;
  }
  std::optional<UpdateOptions> options = PlanRefresh(forced);
  is_in_step_ = true;  // unless the update fails
  if (options) Commit(*std::move(options));
  agenda_.NoteCaughtUp();
}

// Nothing if the events were of no concern.
std::optional<UpdateOptions> JobWriter::PlanRefresh(bool forced) {
  const Clock::time_point now = Clock::now();
  const bool rescans = !is_in_step_ || now >= next_rescan_;
  const InputWatch::Hints hints = watch_->Take(rescans);
  log_.NoteWatch(*job_, watch_->shortage());
  open_files_.Note(hints.written);
  UpdateOptions options{.intake = open_files_.Options(), .trigger = "watch"};
  if (rescans) {
    options.trigger = is_in_step_ ? "rescan" : "start";
    next_rescan_ = now + job_->watch.rescan;
  }
  if (rescans || forced || hints.needs_listing || now >= next_listing_) return options;

  std::vector<FileName>& written = options.intake.written.emplace();
  for (const auto& [name, closed] : hints.written) {
    if (store_->catalog().FindFile(name) != nullptr) written.push_back(name);
  }
  if (written.empty() && now < next_look_) return {};
  return options;
}

UpdateReport JobWriter::Commit(UpdateOptions options) {
  const bool rebuilds = options.rebuild || !IsResultOf(board_.view().get(), *job_);
  board_.Edit([&](JobStatus& status) {
    status.activity = rebuilds ? Activity::kRebuilding : Activity::kUpdating;
  });
  const bool is_brief = !rebuilds && was_brief_;
  const Budget::Share share(budget(), is_brief ? Budget::Work::kBrief : Budget::Work::kLong,
                            monitor());
  options.limits = file_memory_.Within(share.limits());
  UpdateReport report = Update(*job_, *store_, options, monitor());
  const Catalog& catalog = store_->catalog();
  file_memory_.Set(Limits::BytesForFiles(catalog.files().size(), catalog.path_bytes()));
  RenewView();
  agenda_.NoteTried(job_);
  log_.NoteUpdate(report, /*listed=*/!options.intake.written);
  log_.NoteWarnings(*job_, NullFieldWarnings(*job_, catalog.head().counters));
  services_.on_progress(*job_);

  publisher_->Request(job_);
  RequestMaintenance();
  was_brief_ = std::chrono::nanoseconds(report.total_nanos) < kBriefUpdate;
  // Each thread's allocator would keep its peak, and the budget hands that memory to others.
  if (!was_brief_) malloc_trim(0);
  Schedule(/*listed=*/!options.intake.written);
  return report;
}

void JobWriter::RenewView() { board_.set_view(std::make_shared<View>(job_, store_->database())); }

void JobWriter::RequestMaintenance() {
  const std::lock_guard lock(maintenance_mutex_);
  maintenance_ = store_->Maintenance();
  maintainer_->Request();
}

void JobWriter::Schedule(bool listed) {
  const Clock::time_point now = Clock::now();
  backoff_ = {};
  not_before_ = {};
  if (listed) {
    const std::chrono::milliseconds without_poll =
        watch_->shortage().empty() ? job_->watch.rescan : kFallbackPoll;
    next_listing_ = now + job_->watch.poll.value_or(without_poll);
  }
  next_look_ = is_in_step_ ? std::min(next_listing_, next_rescan_) : now;
  if (const auto wait = OpenFiles::NextDeadline(store_->catalog())) {
    next_look_ = std::min(next_look_, now + *wait);
  }
}

void JobWriter::NoteFailure(const std::exception& failure, Clock::time_point started) {
  is_in_step_ = false;
  next_look_ = {};
  if (monitor().stop) return;
  {
    const std::lock_guard lock(maintenance_mutex_);
    maintenance_ = nullptr;
  }
  agenda_.NoteTried(job_);
  log_.NoteFailure(*job_, DescribeFailure(failure));
  // A database that has failed can be opened again only when nothing refers to it.
  if (backoff_.count() == 0 || !board_.view()) ServeFromDisk();
  services_.on_progress(*job_);
  // An attempt that is costly and bound to fail must not take up the machine.
  const Clock::time_point now = Clock::now();
  backoff_ = std::clamp(2 * backoff_, kLeastBackoff, kMostBackoff);
  not_before_ = now + kLeastBackoff;
  next_look_ = now + std::max<Clock::duration>(backoff_, 4 * (now - started));
}

}  // namespace refold
