#include <fmt/core.h>

#include "runner/engine/chain.h"
#include "runner/engine/dry_run.h"
#include "runner/output/report.h"
#include "storage/base/text.h"
#include "tools/cli/job_flags.h"
#include "tools/cli/one_shot.h"
#include "tools/cli/shard_flags.h"
#include "tools/cli/terminal.h"

namespace refold {
namespace {

class RunCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Describe("Bring each job up to date once",
                   "refold run configs/wordcount.yaml --input books --output counts.tsv");
    flags.Argument("SPEC", specs_, "The jobs' YAML files");
    flags.Switch("--json", json_, "Print a report per job, as a line of JSON");
    flags.Switch("--dry-run", dry_run_, "Say which files would be mapped and why; change nothing");
    flags.Switch("--rebuild", rebuild_, "Compute everything again from the inputs");
    shard_flags_.Declare(flags);
    job_flags_.Declare(flags);
  }

  int Run() override {
    const Overrides& overrides = job_flags_.overrides;
    if (specs_.size() > 1 && (overrides.state || overrides.output.value_or("-") != "-")) {
      throw Error("--state and --output name one job's files; run one spec at a time with them",
                  Error::Kind::kUsage);
    }
    const std::vector<std::shared_ptr<const Job>> jobs = LoadAll();
    if (jobs.size() < specs_.size()) {
      if (!jobs.empty()) Tell("refold: no job was run");
      return 2;
    }
    shard_flags_.Check(jobs);
    if (dry_run_) return DryRun(jobs);
    const std::unique_ptr<Cluster> cluster = shard_flags_.MakeCluster(job_flags_);
    // A report takes the place of rows that would go to stdout only by default.
    OneShot one_shot({.limits = job_flags_.limits(),
                      .rebuild = rebuild_,
                      .shards = shard_flags_.shards,
                      .cluster = cluster.get(),
                      .quiet = job_flags_.quiet,
                      .json = json_,
                      .print_rows = !json_ || overrides.output.has_value()});
    return one_shot.RunAll(jobs);
  }

 private:
  // Tells what is wrong with each spec that it leaves out.
  std::vector<std::shared_ptr<const Job>> LoadAll() const {
    std::vector<std::shared_ptr<const Job>> jobs;
    for (const std::string& spec : specs_) {
      ReportingErrors([&] {
        jobs.push_back(job_flags_.Load(spec));
        return 0;
      });
    }
    return jobs;
  }

  int DryRun(const std::vector<std::shared_ptr<const Job>>& jobs) const {
    int status = 0;
    std::set<std::filesystem::path> stale;
    for (const ChainedJob& next : InUpdateOrder(jobs)) {
      stale.insert(next.job->state);
      status = std::max(status, ReportingErrors([&] {
                          const Preview preview = PreviewUpdate(
                              *next.job, rebuild_ && next.asked_for,
                              next.asked_for ? shard_flags_.shards : std::nullopt, stale);
                          if (preview.is_up_to_date()) stale.erase(next.job->state);
                          Show(*next.job, preview);
                          return 0;
                        }));
    }
    return status;
  }

  void Show(const Job& job, const Preview& preview) const {
    if (json_) {
      Json files = Json::Array();
      for (const Preview::File& file : preview.files) {
        files.Add(Json::Object().Add("path", file.path).Add("reason", file.reason));
      }
      const Json rebuild = preview.rebuild.empty() ? Json() : Json(preview.rebuild);
      Print(Json::Object().Add("job", job.name).Add("rebuild", rebuild).Add("files", files).text() +
            '\n');
      return;
    }
    if (!preview.rebuild.empty()) {
      Print(fmt::format("{}: would be rebuilt: {}\n", Printable(job.name), preview.rebuild));
    }
    for (const Preview::File& file : preview.files) {
      Print(fmt::format("{}: {}\n", FromHere(Printable(file.path)), file.reason));
    }
    if (preview.files.empty()) Print(fmt::format("{}: nothing to map\n", Printable(job.name)));
  }

  std::vector<std::string> specs_;
  bool json_ = false;
  bool dry_run_ = false;
  bool rebuild_ = false;
  ShardFlags shard_flags_;
  JobFlags job_flags_;
};

}  // namespace

std::unique_ptr<Command> MakeRunCommand() { return std::make_unique<RunCommand>(); }

}  // namespace refold
