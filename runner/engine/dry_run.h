#pragma once

#include <string>
#include <vector>

#include "runner/spec/job.h"

namespace refold {

struct Preview {
  struct File {
    std::string path;
    std::string reason;
  };

  std::string rebuild;  // why, if the job would be rebuilt
  std::vector<File> files;
};

// Which files an update would read or take back, and why. Writes nothing.
Preview PreviewUpdate(const Job& job, bool force_rebuild);

}  // namespace refold
