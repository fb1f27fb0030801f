#pragma once

#include <filesystem>
#include <string>

#include "runner/engine/monitor.h"
#include "runner/query/view.h"

namespace refold {

// An output directory as Hadoop writes it, with our own files in a folder that its tools ignore.
struct StreamingOutput {
  // Throws if the directory holds anything, and is not one that we wrote.
  void CheckIsOurs() const;
  std::filesystem::path own_folder() const { return folder / ".refold-streaming"; }

  // Brings the part files up to date, unless a file is held. Each is replaced atomically, and
  // _SUCCESS is absent while they may be of different generations.
  void Publish(const View& view, Monitor& monitor) const;

  std::filesystem::path folder;
  size_t partitions = 1;  // 0 for a part per input file
  std::string separator;
  bool lazy = false;
};

}  // namespace refold
