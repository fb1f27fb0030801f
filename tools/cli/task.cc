#include "runner/shards/task.h"

#include "tools/cli/job_flags.h"

namespace refold {
namespace {

class TaskCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Hide();
    flags.Describe("Run one task of a sharded update, as a cluster does for `refold run`",
                   "refold task .refold/job/db-1/tasks/0f3c --number 2");
    flags.Argument("ROUND", round_, "The folder that holds the task");
    flags.Number("--number", number_, "Which task; default 0");
    flags_.DeclareResources(flags);
  }

  int Run() override {
    Monitor monitor;
    RunTask(round_, number_.value_or(0), flags_.limits(), monitor);
    return 0;
  }

 private:
  std::string round_;
  std::optional<uint64_t> number_;
  JobFlags flags_;
};

}  // namespace

std::unique_ptr<Command> MakeTaskCommand() { return std::make_unique<TaskCommand>(); }

}  // namespace refold
