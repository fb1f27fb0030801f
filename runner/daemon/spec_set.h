#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "runner/daemon/notifier.h"
#include "runner/spec/load.h"

namespace refold {

// The jobs that some spec files, and folders of them, ask for.
class SpecSet {
 public:
  struct Loaded {
    // Each state once. Those that others read are here whether or not they were named.
    std::vector<std::shared_ptr<const Job>> jobs;
    // Each gives the place, the cause and the fix.
    std::vector<std::string> problems;
    // Whether one of them concerns a path that was named outright.
    bool named_path_failed = false;
  };

  SpecSet(const std::vector<std::string>& paths, Overrides overrides);

  // Reads every spec again, and adds to `watches` all that may change the answer. A spec that no
  // longer loads keeps the job that it last gave.
  Loaded Load(WatchSet& watches, const Notifier::Callback& on_folder_event);

 private:
  std::vector<std::filesystem::path> paths_;
  Overrides overrides_;
  std::map<std::filesystem::path, std::shared_ptr<const Job>> last_good_;
};

// Whether a file in a folder of specs is one of them.
bool IsSpecName(std::string_view name);

// All that decides a job's rows, by setting: its fingerprint, and which files it reads.
Fingerprint ResultSettings(const Job& job);

}  // namespace refold
