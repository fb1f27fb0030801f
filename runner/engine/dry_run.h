#pragma once

#include <set>
#include <string>
#include <vector>

#include "runner/spec/job.h"

namespace refold {

class Catalog;

struct Preview {
  struct File {
    std::string path;
    std::string reason;
  };

  std::string rebuild;  // why, if the job would be rebuilt
  std::vector<File> files;
  bool has_results = false;

  bool is_up_to_date() const { return has_results && rebuild.empty() && files.empty(); }
};

// The files that differ from `catalog`, by their stat.
std::vector<Preview::File> ChangedFiles(const Job& job, const Catalog& catalog,
                                        const std::set<std::filesystem::path>& stale = {});

// Which files an update would read or take back, and why. Writes nothing. `stale` holds the states
// of jobs that would be updated before, so that their rows are not known yet.
Preview PreviewUpdate(const Job& job, bool force_rebuild, std::optional<size_t> shards,
                      const std::set<std::filesystem::path>& stale = {});

}  // namespace refold
