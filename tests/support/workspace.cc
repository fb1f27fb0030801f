#include "tests/support/workspace.h"

#include "runner/exec/exec.h"
#include "runner/output/publish.h"
#include "runner/spec/load.h"

namespace refold {

Workspace::Workspace(std::string_view spec) {
  Write("job.yaml", spec);
  std::filesystem::create_directory(path() / "in");
}

std::shared_ptr<const Job> Workspace::Load(std::string_view spec) const {
  RegisterExec();
  return LoadJob(path() / spec);
}

UpdateReport Workspace::Run(std::string_view spec) const { return Run(Load(spec)); }

UpdateReport Workspace::Run(const std::shared_ptr<const Job>& job) const {
  for (const InputSpec& input : job->inputs) {
    if (input.upstream) Run(input.upstream);
  }
  const std::unique_ptr<JobStore> store = JobStore::TryLock(job->state, "a test");
  if (!store) throw Error("the state is locked");
  Monitor monitor;
  UpdateReport report = Update(*job, *store, options, monitor);
  Publish(*job, View(job, store->database()), options.limits, monitor);
  store->Maintenance()();
  return report;
}

std::string Workspace::Output(std::string_view spec) const {
  const std::shared_ptr<const View> view = View::Open(Load(spec));
  std::string text;
  Monitor monitor;
  Export(*view, view->job().output, {}, options.limits, monitor,
         [&](std::string_view more) { text += more; });
  return text;
}

Outcome Workspace::Refold(const std::vector<std::string>& arguments) const {
  return Program(path(), arguments).Wait();
}

}  // namespace refold
