#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "runner/input/path_patterns.h"
#include "runner/spec/job.h"
#include "storage/base/file.h"

namespace refold {

// Which names below an input's root belong to it.
class FileSelection {
 public:
  // How far each set of patterns has matched on the way to a folder.
  struct Place {
    PathPatterns::Cursor glob;
    PathPatterns::Cursor include;
    PathPatterns::Cursor exclude;
  };

  // `glob` starts at the root; if empty, it is every file.
  FileSelection(const InputSpec& input, const std::string& glob);

  Place root() const { return {glob_.root(), include_.root(), exclude_.root()}; }
  bool TakesFile(const Place& place, const std::string& name) const;
  // Nothing if no file below the folder `name` can be taken.
  std::optional<Place> Enter(const Place& place, const std::string& name) const;

 private:
  PathPatterns glob_;
  PathPatterns include_;
  PathPatterns exclude_;
};

// A file or folder that the job itself reads as its spec, or writes.
class OwnPath {
 public:
  explicit OwnPath(const std::filesystem::path& path);

  // Whether the entry `name` of `folder`, whose stat is `entry`, is this one.
  bool Is(const FileStat& folder, const std::string& name, const FileStat& entry) const {
    // The name as well, since an output may be replaced by a new file during the walk.
    return (self_ && self_->SameFile(entry)) ||
           (folder_ && folder_->SameFile(folder) && name == name_);
  }

 private:
  std::optional<FileStat> self_;
  std::optional<FileStat> folder_;
  std::string name_;
};

}  // namespace refold
