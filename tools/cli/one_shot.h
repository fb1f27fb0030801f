#pragma once

#include <functional>
#include <memory>
#include <set>
#include <vector>

#include "runner/engine/updater.h"
#include "runner/query/view.h"

namespace refold {

// Becomes the job's writer, after saying for whom it waits, if it must. A daemon never lets
// go, so `ask_daemon` is tried meanwhile; null once that returns true.
std::unique_ptr<JobStore> AwaitStore(const Job& job, std::string_view role, const Monitor& monitor,
                                     const std::function<bool()>& ask_daemon = nullptr);

// Updates and publishes jobs once, and tells the user how it went.
class OneShot {
 public:
  struct Settings {
    Limits limits;
    bool rebuild = false;
    std::optional<size_t> shards;  // like `rebuild`, not for jobs that are only read
    Cluster* cluster = nullptr;
    bool quiet = false;
    bool json = false;
    bool print_rows = true;  // of a job whose output is stdout
    // Writes an output that is not the one file of a spec.
    std::function<void(const View&, Monitor&)> publish;
  };

  explicit OneShot(Settings settings) : settings_(std::move(settings)) {}

  // Updates each job once, after those that it reads. One that fails stops only its readers.
  // Returns the exit status.
  int RunAll(const std::vector<std::shared_ptr<const Job>>& jobs);
  int Run(const std::shared_ptr<const Job>& job) { return RunAll({job}); }

 private:
  class Maintenance;

  int Run(const std::shared_ptr<const Job>& job, bool asked_for);
  UpdateReport UpdateHere(const std::shared_ptr<const Job>& job, JobStore& store,
                          const UpdateOptions& options, Maintenance& maintenance);
  void Report(const Job& job, const UpdateReport& report, bool asked_for) const;

  Settings settings_;
  Monitor monitor_;
  std::set<std::filesystem::path> updated_;  // by state, whatever became of their outputs
};

}  // namespace refold
