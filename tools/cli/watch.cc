#include <filesystem>

#include "refold/error.h"
#include "runner/daemon/daemon.h"
#include "tools/cli/job_flags.h"

namespace refold {
namespace {

class WatchCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Describe("Keep jobs up to date as their files change, and serve their results",
                   "refold watch configs/wordcount.yaml --listen 127.0.0.1:8080");
    flags.Argument("SPEC_OR_DIR", settings_.specs, "The jobs' YAML files, or folders of them");
    flags.Option("--listen", "HOST:PORT", settings_.listen,
                 "Serve the API and the status page over TCP, read-only");
    flags.Option("--token-file", "FILE", settings_.token_file,
                 "Holds the token that TCP clients must send; needed off loopback");
    flags.Repeatable("--allow-host", "NAME", settings_.allowed_hosts,
                     "A further name that clients may use for this machine");
    job_flags_.Declare(flags);
  }

  int Run() override {
    const Overrides& overrides = job_flags_.overrides;
    std::error_code ignored;
    if ((overrides.state || overrides.output) &&
        (settings_.specs.size() > 1 ||
         std::filesystem::is_directory(settings_.specs[0], ignored))) {
      throw Error("--state and --output name one job's files; watch one spec with them",
                  Error::Kind::kUsage);
    }
    if (overrides.output == "-") {
      throw Error("watch prints no rows; name a file, or follow it with `refold changes --follow`",
                  Error::Kind::kUsage);
    }
    if (!settings_.listen && (settings_.token_file || !settings_.allowed_hosts.empty())) {
      throw Error("--token-file and --allow-host need --listen", Error::Kind::kUsage);
    }
    settings_.overrides = overrides;
    settings_.threads = job_flags_.limits().threads;
    settings_.memory = job_flags_.memory.value_or(Limits::kDefaultMemory);
    settings_.quiet = job_flags_.quiet;
    RunDaemon(settings_);
    return 0;
  }

 private:
  DaemonSettings settings_;
  JobFlags job_flags_;
};

}  // namespace

std::unique_ptr<Command> MakeWatchCommand() { return std::make_unique<WatchCommand>(); }

}  // namespace refold
