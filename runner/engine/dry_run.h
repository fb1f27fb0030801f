#pragma once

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
};

// The files that differ from `catalog`, by their stat.
std::vector<Preview::File> ChangedFiles(const Job& job, const Catalog& catalog);

// Which files an update would read or take back, and why. Writes nothing.
Preview PreviewUpdate(const Job& job, bool force_rebuild);

}  // namespace refold
