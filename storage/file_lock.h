#pragma once

#include <filesystem>

#include "storage/base/file.h"

namespace refold {

// An advisory lock between processes. It goes with the object, or with the process.
class FileLock {
 public:
  // Only an `exclusive` lock creates the file, and needs to be able to write it.
  FileLock(const std::filesystem::path& path, bool exclusive);

  void Lock() const { Apply(operation_); }
  bool TryLock() const;
  void Unlock() const;
  const File& file() const { return file_; }

 private:
  bool Apply(int operation) const;

  File file_;
  int operation_;
};

}  // namespace refold
