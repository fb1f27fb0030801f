#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "tools/cli/streaming_flags.h"

namespace refold {

// The absolute form of a path or a file: URI. Any other URI is refused.
std::filesystem::path LocalPath(std::string name);

// Those of every -input, which may list several with commas.
std::vector<std::filesystem::path> InputPaths(const StreamingFlags& flags);

// The folder that the scripts run in. It is the working directory, unless some file is not there
// under the name and with the permission that Hadoop would give it: then it is `staging`, with
// copies of them all.
class TaskFolder {
 public:
  TaskFolder(const StreamingFlags& flags, const std::filesystem::path& staging);

  const std::filesystem::path& path() const { return path_; }
  std::vector<std::string> shipped_names() const;
  // Split as Hadoop splits it: at spaces, and at the quotes around a word.
  std::vector<std::string> Words(const std::string& command) const;

 private:
  void Ship(const std::string& file);
  // Empty if it is not shipped.
  std::string ShippedName(const std::filesystem::path& file) const;
  void Stage() const;

  std::map<std::string, std::filesystem::path> shipped_;
  std::filesystem::path path_;
  bool is_staged_ = false;
};

}  // namespace refold
