#pragma once

#include <chrono>
#include <map>
#include <optional>

#include "runner/engine/intake.h"

namespace refold {

// How long to wait for files that are still being written.
class OpenFiles {
 public:
  // Takes InputWatch::Hints::written.
  void Note(const std::map<FileName, bool>& written);

  // A last line without an ending waits until its writer closes the file or pauses. Valid until
  // the next Note.
  IntakeOptions Options() const;

  // How soon a pending file stops being one, even if nothing is written.
  static std::optional<std::chrono::nanoseconds> NextDeadline(const Catalog& catalog);

 private:
  std::map<FileName, int64_t> closed_at_;  // of those closed lately, and not written since
};

}  // namespace refold
