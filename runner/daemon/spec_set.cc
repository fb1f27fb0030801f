#include "runner/daemon/spec_set.h"

#include <fmt/core.h>
#include <sys/inotify.h>

#include <algorithm>

#include "jobs/names.h"
#include "refold/error.h"
#include "runner/input/path_patterns.h"
#include "storage/base/text.h"

namespace refold {
namespace fs = std::filesystem;
namespace {

using Jobs = std::vector<std::shared_ptr<const Job>>;

fs::path RealPath(const fs::path& path) {
  std::error_code error;
  fs::path real = fs::weakly_canonical(path, error);
  return error ? path : real;
}

std::vector<fs::path> SpecsIn(const fs::path& folder, std::error_code& error) {
  std::vector<fs::path> specs;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    std::error_code ignored;
    if (IsSpecName(entry->path().filename().string()) && !entry->is_directory(ignored)) {
      specs.push_back(entry->path());
    }
  }
  std::ranges::sort(specs);
  return specs;
}

// Adds the jobs upstream, and leaves out those that would write another's files.
void Admit(Jobs wanted, WatchSet& watches, SpecSet::Loaded& loaded) {
  std::map<fs::path, std::shared_ptr<const Job>> owners;
  for (size_t i = 0; i < wanted.size(); ++i) {
    const std::shared_ptr<const Job> job = wanted[i];
    std::vector<fs::path> paths = {RealPath(job->state)};
    std::error_code ignored;
    if (!job->output.path.empty() && !fs::is_other(job->output.path, ignored)) {
      paths.push_back(RealPath(job->output.path));
    }
    const auto taken =
        std::ranges::find_if(paths, [&](const fs::path& path) { return owners.contains(path); });
    if (taken != paths.end()) {
      const Job& owner = *owners[*taken];
      if (RealPath(owner.spec_path) == RealPath(job->spec_path)) continue;
      loaded.problems.push_back(
          fmt::format("{} is not run, since {} writes {} too; give it a `name`, `state` and "
                      "`output` of its own",
                      Printable(job->spec_path.string()), Printable(owner.spec_path.string()),
                      Printable(taken->string())));
      continue;
    }
    for (const fs::path& path : paths) owners[path] = job;
    loaded.jobs.push_back(job);
    for (const fs::path& file : job->depends_on) watches.WatchFile(file);
    for (const InputSpec& input : job->inputs) {
      if (!input.upstream) continue;
      watches.WatchFile(input.upstream->spec_path);
      wanted.push_back(input.upstream);
    }
  }
}

}  // namespace

bool IsSpecName(std::string_view name) {
  const std::string lower = LowerAscii(std::string(name));
  return (lower.ends_with(".yaml") || lower.ends_with(".yml")) && !IsLeftOutByDefault(name);
}

Fingerprint ResultSettings(const Job& job) {
  Fingerprint settings = job.fingerprint;
  for (const InputSpec& input : job.inputs) {
    settings["input.path"] += RealPath(input.upstream ? input.upstream->state : input.path);
    settings["input.include"] += Joined(input.include) + '\n';
    settings["input.exclude"] += Joined(input.exclude) + '\n';
  }
  return settings;
}

SpecSet::SpecSet(const std::vector<std::string>& paths, Overrides overrides)
    : paths_(paths.begin(), paths.end()), overrides_(std::move(overrides)) {}

SpecSet::Loaded SpecSet::Load(WatchSet& watches, const Notifier::Callback& on_folder_event) {
  Loaded loaded;
  Jobs wanted;
  decltype(last_good_) good;
  const auto keep = [&](const fs::path& spec, const std::shared_ptr<const Job>& job) {
    wanted.push_back(good[spec] = job);
  };
  const auto load = [&](const fs::path& spec, bool named) {
    watches.WatchFile(spec);
    try {
      keep(spec, LoadJob(spec, overrides_));
    } catch (const Error& error) {
      loaded.problems.emplace_back(error.what());
      loaded.named_path_failed = loaded.named_path_failed || named;
      if (last_good_.contains(spec) && StatPath(spec)) keep(spec, last_good_[spec]);
    }
  };
  for (const fs::path& path : paths_) {
    std::error_code error;
    watches.WatchRoute(path);
    if (!fs::is_directory(path, error)) {
      load(path, /*named=*/true);
      continue;
    }
    watches.Watch(path, IN_CREATE | IN_DELETE | IN_MOVE, on_folder_event);
    for (const fs::path& spec : SpecsIn(path, error)) load(spec, /*named=*/false);
    if (!error) continue;
    loaded.problems.emplace_back(
        SystemError("cannot list " + Printable(path.string()), error.value()).what());
    loaded.named_path_failed = true;
    for (const auto& [spec, job] : last_good_) {
      if (spec == path / spec.filename()) keep(spec, job);
    }
  }
  last_good_ = std::move(good);
  Admit(std::move(wanted), watches, loaded);
  return loaded;
}

}  // namespace refold
