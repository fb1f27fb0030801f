#include "tools/cli/one_shot.h"

#include <fmt/core.h>

#include "runner/output/publish.h"
#include "runner/output/report.h"
#include "storage/base/text.h"
#include "tools/cli/progress.h"
#include "tools/cli/terminal.h"

namespace refold {

std::unique_ptr<JobStore> AwaitStore(const Job& job, std::string_view role,
                                     const Monitor& monitor) {
  for (bool told = false;; told = true) {
    if (std::unique_ptr<JobStore> store = JobStore::TryLock(job.state, role)) return store;
    if (!told)
      Tell(fmt::format("{}: waiting for {}, which holds the state", Printable(job.name),
                       StateFolder(job.state).Writer()));
    monitor.CheckStop();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

int OneShot::Run(const std::shared_ptr<const Job>& job, bool asked_for) {
  int status = 0;
  for (const InputSpec& input : job->inputs) {
    if (input.upstream) status = std::max(status, Run(input.upstream, /*asked_for=*/false));
  }
  const StopOnSignal stop_on_signal(monitor_);
  monitor_.CheckStop();
  const std::unique_ptr<JobStore> store = AwaitStore(*job, "refold run", monitor_);
  const int64_t started = NowNanos();
  UpdateReport report;
  {
    const ProgressBar bar(job->name, monitor_, !settings_.quiet);
    report =
        Update(*job, *store,
               {.limits = settings_.limits, .rebuild = settings_.rebuild && asked_for}, monitor_);
    if (!job->output.path.empty())
      Publish(*job, View(job, store->database()), settings_.limits, monitor_);
  }
  if (asked_for && report.held.empty()) PrintRows(job, store->database());
  report.total_nanos = NowNanos() - started;
  Report(*job, report, asked_for);
  store->Maintenance()();
  return report.held.empty() ? status : 1;
}

void OneShot::PrintRows(const std::shared_ptr<const Job>& job,
                        const std::shared_ptr<Database>& database) {
  if (job->output.to_stdout && settings_.print_rows)
    Export(View(job, database), job->output, {}, settings_.limits, monitor_, Print);
}

void OneShot::Report(const Job& job, const UpdateReport& report, bool asked_for) const {
  if (!settings_.quiet) {
    if (!report.rebuilt_because.empty())
      Tell(fmt::format("{}: rebuilt, because {}", Printable(job.name), report.rebuilt_because));
    TellSome("notice", report.notices);
    TellSome("pending", report.pending);
  }
  TellSome("held", report.held);
  if (!report.held.empty()) {
    Tell(fmt::format(
        "refold: {} is incomplete, with {} held, so its output was not written; fix what is named "
        "above{}",
        Printable(job.name), Counted(report.held.size(), "file"),
        job.skip_bad_records ? "" : ", or pass over bad records with `on_bad_record: skip`"));
  }
  if (settings_.json && asked_for) {
    Print(ReportAsJson(report).text() + '\n');
  } else if (!settings_.quiet) {
    Tell(Summarize(report));
  }
}

}  // namespace refold
