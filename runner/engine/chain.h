#pragma once

#include <memory>
#include <vector>

#include "runner/spec/job.h"

namespace refold {

struct ChainedJob {
  std::shared_ptr<const Job> job;
  bool asked_for = false;  // and not only read by one that was
};

// `jobs` and all that they read, each once and after its inputs. Throws a usage Error if two of
// them would share a state or an output file.
std::vector<ChainedJob> InUpdateOrder(const std::vector<std::shared_ptr<const Job>>& jobs);

}  // namespace refold
