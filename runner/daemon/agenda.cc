#include "runner/daemon/agenda.h"

#include <algorithm>
#include <utility>

namespace refold {
namespace {

constexpr int kMostDebounces = 5;

void Refuse(const Errand& errand) {
  errand.on_error(Error("the daemon no longer runs this job", Error::Kind::kInterrupted));
}

}  // namespace

std::shared_ptr<const Job> Agenda::job() const {
  const std::lock_guard lock(mutex_);
  return job_;
}

void Agenda::Replace(std::shared_ptr<const Job> job) {
  const std::lock_guard lock(mutex_);
  if (job->fingerprint != job_->fingerprint) monitor_.stop = true;
  job_ = std::move(job);
  tried_ = false;
  forced_ = true;
  changed_.notify_one();
}

void Agenda::NoteEvent() {
  const std::lock_guard lock(mutex_);
  last_event_ = Clock::now();
  if (first_event_) return;
  first_event_ = last_event_;
  changed_.notify_one();
}

void Agenda::Force() {
  const std::lock_guard lock(mutex_);
  forced_ = true;
  changed_.notify_one();
}

void Agenda::Add(Errand errand) {
  const std::lock_guard lock(mutex_);
  if (stopped_) return Refuse(errand);
  errands_.push_back(std::move(errand));
  changed_.notify_one();
}

void Agenda::Stop() {
  const std::lock_guard lock(mutex_);
  stopped_ = true;
  monitor_.stop = true;
  for (const Errand& errand : std::exchange(errands_, {})) Refuse(errand);
  changed_.notify_one();
}

Agenda::Clock::time_point Agenda::Due(Clock::time_point not_before,
                                      Clock::time_point at_latest) const {
  if (forced_ || stopped_ || !errands_.empty()) return {};
  if (!first_event_) return at_latest;
  const std::chrono::milliseconds debounce = job_->watch.debounce;
  const Clock::time_point settled =
      std::min(last_event_ + debounce, *first_event_ + kMostDebounces * debounce);
  return std::min(at_latest, std::max(not_before, settled));
}

std::optional<Agenda::Turn> Agenda::Next(Clock::time_point not_before,
                                         Clock::time_point at_latest) {
  std::unique_lock lock(mutex_);
  while (Clock::now() < Due(not_before, at_latest)) {
    changed_.wait_until(lock, Due(not_before, at_latest));
  }
  if (stopped_) return {};
  monitor_.stop = false;
  Turn turn{job_};
  if (!errands_.empty()) {
    turn.errand = std::move(errands_.front());
    errands_.pop_front();
    return turn;
  }
  turn.is_forced = std::exchange(forced_, false);
  if (!behind_since_) behind_since_ = first_event_.value_or(Clock::now());
  first_event_.reset();
  return turn;
}

void Agenda::NoteCaughtUp() {
  const std::lock_guard lock(mutex_);
  behind_since_.reset();
}

void Agenda::NoteTried(const std::shared_ptr<const Job>& job) {
  const std::lock_guard lock(mutex_);
  tried_ = job == job_;
}

bool Agenda::was_tried() const {
  const std::lock_guard lock(mutex_);
  return tried_;
}

Agenda::Clock::duration Agenda::Lag() const {
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  return now - behind_since_.value_or(first_event_.value_or(now));
}

}  // namespace refold
