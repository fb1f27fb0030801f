#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "runner/engine/monitor.h"

namespace refold {

// Machines that share our file system, and something that schedules work on them.
class Cluster {
 public:
  virtual ~Cluster() = default;

  // Has `refold task ROUND --number N` run for each number, until it has succeeded once. It may run
  // again, or twice at a time. Returns why the cluster gave up, if it did.
  virtual std::optional<std::string> Run(const std::filesystem::path& round,
                                         std::span<const size_t> numbers,
                                         const Monitor& monitor) = 0;
};

}  // namespace refold
