#include "tools/cli/one_shot.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "runner/daemon/catch_up.h"
#include "runner/engine/chain.h"
#include "runner/engine/null_fields.h"
#include "runner/output/publish.h"
#include "runner/output/report.h"
#include "storage/base/text.h"
#include "tools/cli/progress.h"
#include "tools/cli/terminal.h"

namespace refold {
namespace {

// "path:line: cause", where a problem with a whole file has no line.
bool CouldBeSkipped(std::string_view problem) {
  if (problem.find("--memory") != std::string_view::npos) return false;
  const std::string_view place = problem.substr(0, problem.find(": "));
  const size_t colon = place.find_last_not_of("0123456789");
  return colon != std::string_view::npos && place[colon] == ':';
}

// Without a `store`, a daemon owns the job, and its state is opened only if it can have any.
void WarnOfNullFields(const std::shared_ptr<const Job>& job, JobStore* store) {
  const auto is_jsonl = [](const InputSpec& input) {
    return input.format.type == FormatSpec::Type::kJsonl;
  };
  if (std::ranges::none_of(job->inputs, is_jsonl)) return;
  const Head head = store != nullptr ? store->catalog().head() : View::Open(job)->head();
  TellSome("warning", NullFieldWarnings(*job, head.counters));
}

}  // namespace

std::unique_ptr<JobStore> AwaitStore(const Job& job, std::string_view role, const Monitor& monitor,
                                     const std::function<bool()>& ask_daemon) {
  for (bool told = false;; told = true) {
    if (std::unique_ptr<JobStore> store = JobStore::TryLock(job.state, role)) return store;
    if (ask_daemon && ask_daemon()) return nullptr;
    if (!told) {
      Tell(fmt::format("{}: waiting for {}, which holds the state", Printable(job.name),
                       StateFolder(job.state).Writer()));
    }
    monitor.CheckStop();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

// What is due after an update. It is done even if the output fails, unless the user has
// interrupted.
class OneShot::Maintenance {
 public:
  explicit Maintenance(const Monitor& monitor) : monitor_(monitor) {}
  ~Maintenance() {
    if (done_.valid()) monitor_.stop ? database_->Abandon() : done_.wait();
  }

  void Plan(const JobStore& store, bool start_now) {
    database_ = store.database();
    done_ = std::async(start_now ? std::launch::async : std::launch::deferred, store.Maintenance());
  }
  void Finish() {
    if (done_.valid()) done_.get();
  }

 private:
  const Monitor& monitor_;
  std::shared_ptr<Database> database_;
  std::future<void> done_;
};

int OneShot::RunAll(const std::vector<std::shared_ptr<const Job>>& jobs) {
  int status = 0;
  updated_.clear();
  for (const ChainedJob& next : InUpdateOrder(jobs)) {
    status = std::max(
        status, ReportingErrors([&] {
          for (const InputSpec& input : next.job->inputs) {
            if (!input.upstream || updated_.contains(input.upstream->state)) continue;
            throw Error(fmt::format("{} was left as it is, since its input {} failed",
                                    Printable(next.job->name), Printable(input.upstream->name)));
          }
          return Run(next.job, next.asked_for);
        }));
    if (monitor_.stop && status != 0) break;
  }
  return status;
}

int OneShot::Run(const std::shared_ptr<const Job>& job, bool asked_for) {
  const StopOnSignal stop_on_signal(monitor_);
  monitor_.CheckStop();
  const UpdateOptions options{.limits = settings_.limits,
                              .rebuild = settings_.rebuild && asked_for,
                              .shards = asked_for ? settings_.shards : std::nullopt,
                              .cluster = settings_.cluster};
  int64_t started = 0;
  std::optional<CaughtUp> caught_up;
  const std::unique_ptr<JobStore> store = AwaitStore(*job, "refold run", monitor_, [&] {
    started = NowNanos();
    caught_up = AskToCatchUp(*job, options.rebuild, monitor_);
    return caught_up.has_value();
  });
  if (store) started = NowNanos();
  if (caught_up) updated_.insert(job->state);
  Maintenance maintenance(monitor_);
  UpdateReport report = store ? UpdateHere(job, *store, options, maintenance) : caught_up->report;
  if (options.shards.value_or(report.shards) != report.shards) {
    throw Error(
        fmt::format("{} keeps its {}, since `refold watch` owns it; stop that, and run again",
                    Printable(job->name), Counted(report.shards, "shard")));
  }
  if (store && settings_.publish) settings_.publish(View(job, store->database()), monitor_);
  if (!store && !caught_up->wrote_output && !job->output.path.empty()) {
    PublishCopy(*job, *View::Open(job), settings_.limits, monitor_);
  }
  if (asked_for && report.held.empty() && job->output.to_stdout && settings_.print_rows) {
    const std::shared_ptr<const View> view =
        store ? std::make_shared<View>(job, store->database()) : View::Open(job);
    Export(*view, job->output, {}, settings_.limits, monitor_, Print);
  }
  report.total_nanos = NowNanos() - started;
  WarnOfNullFields(job, store.get());
  Report(*job, report, asked_for);
  maintenance.Finish();
  return report.held.empty() ? 0 : 1;
}

UpdateReport OneShot::UpdateHere(const std::shared_ptr<const Job>& job, JobStore& store,
                                 const UpdateOptions& options, Maintenance& maintenance) {
  const ProgressBar bar(job->name, monitor_, !settings_.quiet);
  UpdateReport report = Update(*job, store, options, monitor_);
  updated_.insert(job->state);
  const bool has_file = !job->output.path.empty();
  // It takes one thread, which would leave the others idle after the output.
  maintenance.Plan(store, /*start_now=*/has_file && settings_.limits.threads > 1);
  if (has_file) Publish(*job, View(job, store.database()), settings_.limits, monitor_);
  return report;
}

void OneShot::Report(const Job& job, const UpdateReport& report, bool asked_for) const {
  if (!settings_.quiet) {
    if (!report.rebuilt_because.empty()) {
      Tell(fmt::format("{}: rebuilt, because {}", Printable(job.name), report.rebuilt_because));
    }
    TellSome("notice", report.notices);
    TellSome("pending", report.pending);
  }
  TellSome("held", report.held);
  if (!report.held.empty()) {
    Tell(fmt::format(
        "refold: {} is incomplete, with {} held, so its output was not written; fix what is named "
        "above{}",
        Printable(job.name), Counted(report.held.size(), InputUnit(job)),
        !job.skip_bad_records && !job.inputs.front().mapper.takes_text &&
                std::ranges::any_of(report.held, CouldBeSkipped)
            ? ", or pass over bad records with `on_bad_record: skip`"
            : ""));
  }
  if (settings_.json && asked_for) {
    Print(ReportAsJson(report).text() + '\n');
  } else if (!settings_.quiet) {
    Tell(Summarize(report, InputUnit(job)));
  }
}

}  // namespace refold
