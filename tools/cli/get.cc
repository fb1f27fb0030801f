#include "runner/output/export.h"
#include "runner/spec/output_spec.h"
#include "tools/cli/format_flags.h"
#include "tools/cli/job_flags.h"

namespace refold {
namespace {

class GetCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Describe("Print the result rows of one key", "refold get configs/wordcount.yaml river");
    flags.Argument("SPEC", spec_, "The job's YAML file");
    flags.Argument("KEY", key_,
                   "One argument per key part; fewer give all keys that start so. \"\" is null");
    format_.Declare(flags);
    job_flags_.Declare(flags);
  }

  int Run() override {
    const std::shared_ptr<const View> view = job_flags_.OpenView(spec_);
    bool found = false;
    job_flags_.WithOutput(view->job(), [&](const TextSink& sink) {
      found = ExportKeys(*view, QueryOutput(view->job(), format_.Shape(job_flags_)),
                         KeysNamed(view->job(), key_), sink);
    });
    return found ? 0 : job_flags_.KeyNotFound(key_);
  }

 private:
  std::string spec_;
  std::vector<std::string> key_;
  FormatFlags format_;
  JobFlags job_flags_;
};

}  // namespace

std::unique_ptr<Command> MakeGetCommand() { return std::make_unique<GetCommand>(); }

}  // namespace refold
