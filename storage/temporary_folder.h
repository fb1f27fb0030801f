#pragma once

#include <filesystem>

#include "storage/base/file.h"

namespace refold {

// A hidden, private folder that is removed with everything in it. It is locked while it is in use,
// so that one whose process was killed can be told apart and removed by the next.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::filesystem::path& parent);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  static void RemoveAbandoned(const std::filesystem::path& parent);

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  File lock_;
};

}  // namespace refold
