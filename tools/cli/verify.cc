#include "runner/inspect/verify.h"

#include "tools/cli/progress.h"
#include "tools/cli/sheet_flags.h"
#include "tools/cli/terminal.h"

namespace refold {
namespace {

constexpr uint64_t kDefaultKeysNamed = 20;

class VerifyCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Describe("Check the stored state against itself and against a fresh run",
                   "refold verify configs/wordcount.yaml");
    flags.Argument("SPEC", spec_, "The job's YAML file");
    flags.Number("--limit", limit_, "Name at most this many keys that differ; default 20", 1);
    flags_.Declare(flags);
  }

  int Run() override {
    const std::shared_ptr<const View> view = flags_.OpenView(spec_);
    const Sheet sheet = Check(*view);
    if (sheet.failed() || flags_.json || !flags_.quiet) flags_.Print(view->job(), sheet);
    return sheet.failed() ? 1 : 0;
  }

 private:
  Sheet Check(const View& view) const {
    Monitor monitor;
    const StopOnSignal stop_on_signal(monitor);
    const ProgressBar bar(view.job().name, monitor, !flags_.quiet);
    return Verify(view, flags_.limits(), limit_.value_or(kDefaultKeysNamed), monitor);
  }

  std::string spec_;
  std::optional<uint64_t> limit_;
  SheetFlags flags_;
};

}  // namespace

std::unique_ptr<Command> MakeVerifyCommand() { return std::make_unique<VerifyCommand>(); }

}  // namespace refold
