#pragma once

#include <fcntl.h>

#include <filesystem>
#include <string>

#include "storage/base/file.h"

namespace refold {

// The name by which to bind or connect to the daemon's socket in a state folder. A socket's name
// holds about 100 bytes, so a longer path is reached through the open folder, while this lives.
class SocketName {
 public:
  static constexpr std::string_view kFile = "daemon.sock";

  explicit SocketName(const std::filesystem::path& state) : name_(state / kFile) {
    constexpr size_t kMostBytes = 100;
    if (name_.size() <= kMostBytes) return;
    folder_ = File(state, O_PATH | O_DIRECTORY);
    name_ = "/proc/self/fd/" + std::to_string(folder_.fd()) + '/' + std::string(kFile);
  }

  const std::string& text() const { return name_; }

 private:
  std::string name_;
  File folder_;
};

}  // namespace refold
