#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "runner/daemon/budget.h"
#include "runner/daemon/spec_set.h"
#include "runner/daemon/watched_job.h"

namespace refold {

// The daemon's jobs, kept in step with their specs. Any thread may use it.
class Roster {
 public:
  using Jobs = std::vector<std::shared_ptr<WatchedJob>>;

  // `on_spec_event` is called as a Notifier::Callback is, when a Reload may be due.
  Roster(SpecSet specs, const JobServices& services, std::function<void()> on_spec_event)
      : specs_(std::move(specs)), services_(services), on_spec_event_(std::move(on_spec_event)) {}
  Roster(const Roster&) = delete;
  Roster& operator=(const Roster&) = delete;
  ~Roster() { Stop(); }

  // Throws a usage Error if a spec that was named is wrong, or if all are.
  void Start();
  // Starts, changes and stops jobs as their specs now say.
  void Reload();
  // For good.
  void Stop();

  // In order of their names.
  Jobs jobs() const;
  // Null if there is none.
  std::shared_ptr<WatchedJob> FindByName(std::string_view name) const;
  std::shared_ptr<WatchedJob> FindByState(const std::filesystem::path& state) const;
  // Of the specs that do not load; each gives the place, the cause and the fix.
  std::vector<std::string> spec_problems() const;
  // How soon the specs are to be read again even if no event says so.
  std::chrono::milliseconds ReloadInterval() const;

  Budget& budget() const;

 private:
  SpecSet::Loaded Load();
  void Apply(SpecSet::Loaded loaded);

  SpecSet specs_;
  const JobServices& services_;
  std::function<void()> on_spec_event_;
  std::mutex reloading_;
  bool stopped_ = false;
  std::unique_ptr<WatchSet> watches_;

  mutable std::mutex mutex_;
  Jobs jobs_;
  std::vector<std::string> problems_;
  bool lacks_watches_ = false;
};

}  // namespace refold
