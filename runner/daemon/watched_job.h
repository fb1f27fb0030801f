#pragma once

#include <chrono>
#include <future>
#include <memory>
#include <string>

#include "runner/daemon/agenda.h"
#include "runner/daemon/job_status.h"
#include "runner/output/json.h"

namespace refold {

struct JobServices;

// A job that the daemon keeps up to date, on a thread of its own. Any thread may use it.
class WatchedJob {
 public:
  WatchedJob(std::string name, std::shared_ptr<const Job> job)
      : name_(std::move(name)), state_(job->state), agenda_(std::move(job)) {}

  // In the API. It is the job's, with a suffix if another job has that too.
  const std::string& name() const { return name_; }
  const std::filesystem::path& state() const { return state_; }
  std::shared_ptr<const Job> job() const { return agenda_.job(); }
  // Null until there is a result. Let go of it soon: it holds its generation's files.
  std::shared_ptr<const View> view() const { return board_.view(); }
  JobStatus status() const { return board_.status(); }
  // How long the oldest change that is not in the result has waited.
  double LagSeconds() const { return std::chrono::duration<double>(agenda_.Lag()).count(); }
  // What /v1/jobs/NAME gives.
  Json Describe() const;
  Agenda& agenda() { return agenda_; }

  void Start(const JobServices& services);
  // After agenda().Stop(): waits until the state is free. The output has until `deadline`.
  void Finish(Agenda::Clock::time_point deadline);

 private:
  const std::string name_;
  const std::filesystem::path state_;
  Agenda agenda_;
  JobBoard board_;
  Monitor output_monitor_;
  std::future<void> writer_;
};

}  // namespace refold
