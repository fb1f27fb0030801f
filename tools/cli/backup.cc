#include "runner/inspect/upkeep.h"
#include "tools/cli/sheet_flags.h"
#include "tools/cli/terminal.h"

namespace refold {
namespace {

class BackupCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Describe("Make a consistent copy of a job's state, usable as --state DIR",
                   "refold backup configs/wordcount.yaml backups/monday");
    flags.Argument("SPEC", spec_, "The job's YAML file");
    flags.Argument("DIR", folder_, "A new or empty folder");
    flags_.Declare(flags);
  }

  int Run() override {
    if (folder_.empty()) throw Error("DIR is empty; name a folder", Error::Kind::kUsage);
    const std::shared_ptr<const View> view = flags_.OpenView(spec_);
    Monitor monitor;
    const StopOnSignal stop_on_signal(monitor);
    const Sheet sheet = BackUp(*view, folder_, monitor);
    if (flags_.json || !flags_.quiet) flags_.Print(view->job(), sheet);
    return 0;
  }

 private:
  std::string spec_;
  std::string folder_;
  SheetFlags flags_;
};

}  // namespace

std::unique_ptr<Command> MakeBackupCommand() { return std::make_unique<BackupCommand>(); }

}  // namespace refold
