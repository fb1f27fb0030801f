#include "runner/output/export.h"
#include "runner/spec/output_spec.h"
#include "tools/cli/format_flags.h"
#include "tools/cli/job_flags.h"
#include "tools/cli/range_flags.h"

namespace refold {
namespace {

class ScanCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Describe("Print results in key order",
                   "refold scan configs/wordcount.yaml --sort-by -count --limit 10");
    flags.Argument("SPEC", spec_, "The job's YAML file");
    range_.Declare(flags);
    flags.Number("--limit", shape_.limit, "At most this many rows");
    flags.Repeatable("--sort-by", "COLUMN", shape_.sort_by,
                     "Sort by a column; -COLUMN is descending");
    format_.Declare(flags);
    job_flags_.Declare(flags);
  }

  int Run() override {
    const std::shared_ptr<const View> view = job_flags_.OpenView(spec_);
    const Job& job = view->job();
    Monitor monitor;
    job_flags_.WithOutput(job, [&](const TextSink& sink) {
      Export(*view, QueryOutput(job, format_.Shape(job_flags_, shape_)), range_.Range(job),
             job_flags_.limits(), monitor, sink);
    });
    return 0;
  }

 private:
  std::string spec_;
  RangeFlags range_;
  QueryShape shape_;
  FormatFlags format_;
  JobFlags job_flags_;
};

}  // namespace

std::unique_ptr<Command> MakeScanCommand() { return std::make_unique<ScanCommand>(); }

}  // namespace refold
