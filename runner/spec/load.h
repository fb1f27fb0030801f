#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runner/spec/job.h"

namespace refold {

// From the command line. Relative paths start at the working directory.
struct Overrides {
  std::optional<std::string> input;
  std::optional<std::string> output;  // "-" is stdout
  std::optional<std::string> state;
  std::vector<std::string> settings;  // "mapper.date=2012-09-12"
};

// Reads and checks a spec, and those that it takes as input. Touches no state or input. Overrides
// that change the result give the job a state of its own and stdout, unless they name others.
std::shared_ptr<const Job> LoadJob(const std::filesystem::path& spec,
                                   const Overrides& overrides = {});

// The same for a spec that is no file. It needs a `name`; its relative paths start at `folder`.
std::shared_ptr<const Job> MakeJob(const Options& spec, const std::filesystem::path& folder);

}  // namespace refold
