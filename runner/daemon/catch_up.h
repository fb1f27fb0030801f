#pragma once

#include <optional>

#include "runner/engine/updater.h"

namespace refold {

struct CaughtUp {
  UpdateReport report;
  // False if the daemon's job has another output than the caller's, which is then still to write.
  bool wrote_output = false;

  static void Fields(auto& self, auto&& visit) { visit(self.report, self.wrote_output); }
};

// Has the daemon that owns the job's state update it and write its output, and waits. Nothing if
// no daemon does. Throws what the update throws, or if the daemon's job gives other rows than
// `job`.
std::optional<CaughtUp> AskToCatchUp(const Job& job, bool rebuild, const Monitor& monitor);

}  // namespace refold
