#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runner/engine/workers.h"

namespace refold {

// How to treat files that are being written.
struct IntakeOptions {
  // See PlanUpdate.
  std::optional<std::vector<FileName>> written;
  // How long after its last write a file's broken end is pending rather than a fault.
  std::chrono::milliseconds grace{1000};
  // Sleeps through the grace and looks again, as a one-shot has no later chance.
  bool wait_out_grace = true;
  // Whether to leave out, for now, a last line that has no ending. Called on any thread.
  std::function<bool(const FileName&, const FileStat&)> leave_open_line;
};

// How the inputs differ from the catalog.
struct Intake {
  FileEdits edits;
  std::vector<InputMark> inputs;
  FileCounts counts;
  MapWork work;
  int64_t scan_nanos = 0;
  std::vector<std::string> notices;
  // Whether a file came or went, or contributes something else.
  bool changes_input = false;
};

// Scans, plans and maps, again if files move meanwhile. Adds the new segments to `catalog`, and
// sets the files' memory aside in `limits`.
Intake TakeInInputs(const Job& job, Limits& limits, const IntakeOptions& options,
                    const std::vector<InputMark>& marks, Workers& workers, Catalog& catalog,
                    Monitor& monitor);

}  // namespace refold
