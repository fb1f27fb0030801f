#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "runner/daemon/agenda.h"
#include "runner/daemon/input_watch.h"
#include "runner/daemon/open_files.h"
#include "runner/daemon/publisher.h"
#include "runner/daemon/update_log.h"
#include "runner/engine/updater.h"

namespace refold {

// What a job needs of the daemon around it. Any job's thread may use it.
struct JobServices {
  Budget& budget;
  Notifier& notifier;
  // Serves the API on the job's socket for as long as the result lives.
  std::function<std::shared_ptr<void>(const Job&)> listen;
  // After each attempt to update, and each new view.
  std::function<void(const Job&)> on_progress;
  // Whether this daemon has yet to try a first update of that version of a job.
  std::function<bool(const Job&)> is_unready;
};

// The thread that owns a job's state: it takes the lock, updates when the agenda says so, and
// recovers from failures.
class JobWriter {
 public:
  JobWriter(const JobServices& services, Agenda& agenda, JobBoard& board, Monitor& output_monitor)
      : services_(services), agenda_(agenda), board_(board), output_monitor_(output_monitor) {}

  // Until the agenda stops. Then it writes the output and lets go of the state.
  void Run();

  // The rest is for errands.
  const std::shared_ptr<const Job>& job() const { return job_; }
  // As the last update left it: call Prepare before using its database.
  JobStore& store() { return *store_; }
  Budget& budget() { return services_.budget; }
  Monitor& monitor() { return agenda_.monitor(); }
  // What `refold run` does: an update that looks at everything, and then the output file.
  UpdateReport CatchUp(bool rebuild);
  // Serves what the store holds now.
  void RenewView();

 private:
  using Clock = Agenda::Clock;

  void Adopt(std::shared_ptr<const Job> job);
  bool OwnState();
  void Release();
  void ServeFromDisk();
  void RunErrand(const Errand& errand);
  void Refresh(bool forced);
  std::optional<UpdateOptions> PlanRefresh(bool forced);
  UpdateReport Commit(UpdateOptions options);
  void Schedule(bool listed);
  void NoteFailure(const std::exception& failure, Clock::time_point started);
  void RequestMaintenance();

  const JobServices& services_;
  Agenda& agenda_;
  JobBoard& board_;
  Monitor& output_monitor_;
  std::shared_ptr<const Job> job_;
  UpdateLog log_{board_};
  OpenFiles open_files_;
  Budget::Files file_memory_{services_.budget};
  std::optional<InputWatch> watch_;

  std::unique_ptr<JobStore> store_;
  std::shared_ptr<void> listener_;
  std::optional<FileStat> lock_stat_;
  std::optional<Publisher> publisher_;
  std::mutex maintenance_mutex_;
  std::function<void()> maintenance_;
  std::optional<Chore> maintainer_;

  bool is_in_step_ = false;  // the watches are set, and the last update of this job succeeded
  bool was_brief_ = true;
  std::chrono::milliseconds backoff_{0};
  Clock::time_point not_before_;
  Clock::time_point next_look_;
  Clock::time_point next_listing_;
  Clock::time_point next_rescan_;
};

}  // namespace refold
