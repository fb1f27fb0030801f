#include "runner/daemon/client.h"
#include "runner/inspect/upkeep.h"
#include "tools/cli/one_shot.h"
#include "tools/cli/sheet_flags.h"

namespace refold {
namespace {

class CompactCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Describe("Reclaim the space that a job's state no longer needs",
                   "refold compact configs/wordcount.yaml");
    flags.Argument("SPEC", spec_, "The job's YAML file");
    flags_.Declare(flags);
  }

  int Run() override {
    const std::shared_ptr<const Job> job = flags_.Load(spec_);
    // Refuses a state that is missing or damaged, before the lock would create one.
    View::Open(job);
    const Monitor monitor;
    std::optional<std::string> report;
    const std::unique_ptr<JobStore> store = AwaitStore(*job, "refold compact", monitor, [&] {
      report = AskDaemon(job->state, "compact", flags_.json ? "" : "text", monitor);
      return report.has_value();
    });
    if (store) report = Compact(*job, *store).Format(flags_.json);
    if (flags_.json || !flags_.quiet) flags_.Print(*job, *report);
    return 0;
  }

 private:
  std::string spec_;
  SheetFlags flags_;
};

}  // namespace

std::unique_ptr<Command> MakeCompactCommand() { return std::make_unique<CompactCommand>(); }

}  // namespace refold
