#include "runner/exec/exec.h"
#include "tools/cli/job_flags.h"
#include "tools/cli/one_shot.h"
#include "tools/cli/streaming_job.h"

namespace refold {
namespace {

class StreamingCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Describe("Run Hadoop Streaming's command line, incrementally",
                   "refold streaming -input books -output counts -mapper 'python3 mapper.py' "
                   "-reducer 'python3 reducer.py'",
                   StreamingFlags::Help());
    flags.Switch("--per-line", promises_.per_line,
                 "Your word that the mapper's lines are independent");
    flags.Switch("--per-key", promises_.per_key,
                 "Your word that the reducer's keys are independent");
    flags.Switch("--json", json_, "Print a report as a line of JSON");
    flags.Switch("--rebuild", rebuild_, "Compute everything again from the inputs");
    flags.Option("--state", "DIR", job_flags_.overrides.state,
                 "Where the state is kept; default: in the output directory");
    job_flags_.DeclareResources(flags);
  }

  std::vector<std::string> TakeRawArguments(std::vector<std::string> arguments) override {
    return hadoop_.Take(std::move(arguments));
  }

  int Run() override {
    RegisterMapper(StreamingMapperType());
    RegisterReducer(StreamingReducerType());
    const Limits limits = job_flags_.limits();
    const StreamingOutput output = OutputOf(hadoop_);
    output.CheckIsOurs();
    OneShot one_shot(
        {.limits = limits,
         .rebuild = rebuild_,
         .quiet = job_flags_.quiet,
         .json = json_,
         .publish = [&](const View& view, Monitor& monitor) { output.Publish(view, monitor); }});
    return one_shot.Run(MakeStreamingJob(hadoop_, promises_, output, job_flags_.overrides.state));
  }

 private:
  StreamingFlags hadoop_;
  StreamingPromises promises_;
  bool json_ = false;
  bool rebuild_ = false;
  JobFlags job_flags_;
};

}  // namespace

std::unique_ptr<Command> MakeStreamingCommand() { return std::make_unique<StreamingCommand>(); }

}  // namespace refold
