#include "runner/daemon/roster.h"

#include <fmt/core.h>

#include <algorithm>

#include "jobs/names.h"
#include "runner/daemon/job_writer.h"
#include "runner/daemon/log.h"
#include "storage/base/text.h"

namespace refold {
namespace {

// Leaves time, within the 2 s that a stop may take, to give up on an output that is not done.
constexpr std::chrono::milliseconds kLastOutputTime{1400};

bool IsUnchanged(const Job& a, const Job& b) {
  const auto same_upstream = [](const InputSpec& x, const InputSpec& y) {
    return !x.upstream || (x.upstream->state == y.upstream->state &&
                           x.upstream->definition == y.upstream->definition &&
                           x.upstream->fingerprint == y.upstream->fingerprint);
  };
  return a.spec_path == b.spec_path && a.definition == b.definition &&
         a.fingerprint == b.fingerprint && std::ranges::equal(a.inputs, b.inputs, same_upstream);
}

void StopAll(const Roster::Jobs& jobs) {
  const Agenda::Clock::time_point deadline = Agenda::Clock::now() + kLastOutputTime;
  for (const std::shared_ptr<WatchedJob>& job : jobs) job->agenda().Stop();
  for (const std::shared_ptr<WatchedJob>& job : jobs) job->Finish(deadline);
}

std::string FreeName(const std::string& wanted, const Roster::Jobs& jobs) {
  std::string name = wanted;
  for (int number = 2; std::ranges::count(jobs, name, &WatchedJob::name) > 0; ++number) {
    name = fmt::format("{}~{}", wanted, number);
  }
  return name;
}

}  // namespace

SpecSet::Loaded Roster::Load() {
  auto watches = std::make_unique<WatchSet>(services_.notifier, on_spec_event_);
  SpecSet::Loaded loaded = specs_.Load(*watches, [this](uint32_t, std::string_view name) {
    if (name.empty() || IsSpecName(name)) on_spec_event_();
  });
  watches_ = std::move(watches);
  return loaded;
}

void Roster::Start() {
  const std::lock_guard reloading(reloading_);
  SpecSet::Loaded loaded = Load();
  if (loaded.named_path_failed || (loaded.jobs.empty() && !loaded.problems.empty())) {
    throw Error(Joined(loaded.problems, "\n"), Error::Kind::kUsage);
  }
  if (loaded.jobs.empty()) Log(LogLevel::kWarning, "there is no spec (*.yaml) to run yet");
  Apply(std::move(loaded));
}

void Roster::Reload() {
  const std::lock_guard reloading(reloading_);
  if (!stopped_) Apply(Load());
}

void Roster::Apply(SpecSet::Loaded loaded) {
  const std::vector<std::string> known = spec_problems();
  for (const std::string& problem : loaded.problems) {
    if (std::ranges::count(known, problem) == 0) Log(LogLevel::kError, problem);
  }
  Jobs next;
  Jobs gone;
  std::vector<std::pair<std::shared_ptr<WatchedJob>, std::shared_ptr<const Job>>> changed;
  for (const std::shared_ptr<WatchedJob>& watched : jobs()) {
    const std::shared_ptr<const Job> old = watched->job();
    const auto same = std::ranges::find_if(loaded.jobs, [&](const auto& job) {
      return job->state == old->state && job->name == old->name;
    });
    (same == loaded.jobs.end() ? gone : next).push_back(watched);
    if (same == loaded.jobs.end()) continue;
    if (!IsUnchanged(*old, **same)) {
      Log(LogLevel::kInfo, old->name + ": its spec has changed");
      changed.emplace_back(watched, *same);
    }
    loaded.jobs.erase(same);
  }
  Jobs added;
  for (const std::shared_ptr<const Job>& job : loaded.jobs) {
    added.push_back(
        next.emplace_back(std::make_shared<WatchedJob>(FreeName(job->name, next), job)));
  }
  std::ranges::sort(next, {}, &WatchedJob::name);
  services_.budget.SetJobCount(next.size());
  {
    const std::lock_guard lock(mutex_);
    jobs_ = std::move(next);
    // All at once, or a job could start on its new spec while its upstream still has the old.
    for (const auto& [watched, job] : changed) watched->agenda().Replace(job);
    problems_ = std::move(loaded.problems);
    lacks_watches_ = !watches_->shortage().empty();
  }
  StopAll(gone);
  for (const std::shared_ptr<WatchedJob>& job : gone) {
    Log(LogLevel::kInfo, job->name() + ": stopped, since no spec names it; its state is kept");
  }
  for (const std::shared_ptr<WatchedJob>& job : added) {
    Log(LogLevel::kInfo, job->name() + ": watching " + Printable(job->job()->spec_path.string()));
    job->Start(services_);
  }
}

void Roster::Stop() {
  const std::lock_guard reloading(reloading_);
  watches_.reset();
  if (!std::exchange(stopped_, true)) StopAll(jobs());
}

Roster::Jobs Roster::jobs() const {
  const std::lock_guard lock(mutex_);
  return jobs_;
}

std::shared_ptr<WatchedJob> Roster::FindByName(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  const auto job = std::ranges::find(jobs_, name, &WatchedJob::name);
  return job == jobs_.end() ? nullptr : *job;
}

std::shared_ptr<WatchedJob> Roster::FindByState(const std::filesystem::path& state) const {
  const std::lock_guard lock(mutex_);
  const auto job = std::ranges::find(jobs_, state, &WatchedJob::state);
  return job == jobs_.end() ? nullptr : *job;
}

std::vector<std::string> Roster::spec_problems() const {
  const std::lock_guard lock(mutex_);
  return problems_;
}

std::chrono::milliseconds Roster::ReloadInterval() const {
  constexpr std::chrono::milliseconds kLeast{1000};
  const std::lock_guard lock(mutex_);
  // A broken spec may be mended in a file that we do not know of, such as its script.
  std::chrono::milliseconds interval =
      lacks_watches_ || !problems_.empty() ? kLeast : WatchSpec().rescan;
  for (const std::shared_ptr<WatchedJob>& job : jobs_) {
    const WatchSpec watch = job->job()->watch;
    interval = std::min({interval, watch.rescan, watch.poll.value_or(interval)});
  }
  return std::max(interval, kLeast);
}

Budget& Roster::budget() const { return services_.budget; }

}  // namespace refold
