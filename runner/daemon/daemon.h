#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runner/spec/load.h"

namespace refold {

struct DaemonSettings {
  std::vector<std::string> specs;  // files, and folders of them
  Overrides overrides;
  uint64_t memory = 0;
  size_t threads = 0;  // 0: the usable cores
  std::optional<std::string> listen;
  std::optional<std::string> token_file;
  std::vector<std::string> allowed_hosts;
  bool quiet = false;
};

// Keeps the jobs up to date and serves them until SIGTERM or SIGINT. Throws if it cannot start.
void RunDaemon(const DaemonSettings& settings);

}  // namespace refold
