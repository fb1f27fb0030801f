#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "runner/engine/monitor.h"
#include "runner/spec/job.h"

namespace refold {

class JobWriter;

// Work that only a job's writer can do, and that somebody waits for. Exactly one of the two
// callbacks ends it.
struct Errand {
  std::function<std::string(JobWriter&)> work;
  std::function<void(std::string result)> on_result;
  // An interrupted Error means that the daemon has let go of the job.
  std::function<void(const Error&)> on_error;
};

// What a job's writer is to do next, and when. Any thread may add to it.
class Agenda {
 public:
  using Clock = std::chrono::steady_clock;

  struct Turn {
    std::shared_ptr<const Job> job;
    std::optional<Errand> errand;
    bool is_forced = false;  // everything must be looked at, whatever the events say
  };

  explicit Agenda(std::shared_ptr<const Job> job) : job_(std::move(job)) {}

  std::shared_ptr<const Job> job() const;
  // Stops work under way, if the new job would discard it.
  void Replace(std::shared_ptr<const Job> job);
  // A turn comes once events pause for `watch.debounce`, or have gone on for five times that.
  void NoteEvent();
  void Force();
  void Add(Errand errand);
  // Stops work under way and refuses all errands.
  void Stop();

  // Waits for an event, but not beyond `at_latest`; events wait for `not_before`. Nothing after
  // Stop. Each turn gets monitor() afresh.
  std::optional<Turn> Next(Clock::time_point not_before, Clock::time_point at_latest);
  // The events up to the start of this turn are in the results.
  void NoteCaughtUp();
  // The age of the oldest event that is not.
  Clock::duration Lag() const;
  // An update of `job` has ended, for better or worse, or another process is seeing to it.
  void NoteTried(const std::shared_ptr<const Job>& job);
  // Whether that goes for the latest job.
  bool was_tried() const;
  Monitor& monitor() { return monitor_; }

 private:
  Clock::time_point Due(Clock::time_point not_before, Clock::time_point at_latest) const;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<const Job> job_;
  std::deque<Errand> errands_;
  std::optional<Clock::time_point> first_event_;
  Clock::time_point last_event_;
  std::optional<Clock::time_point> behind_since_;
  bool forced_ = true;
  bool tried_ = false;
  bool stopped_ = false;
  Monitor monitor_;
};

}  // namespace refold
