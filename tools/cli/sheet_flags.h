#pragma once

#include "runner/inspect/sheet.h"
#include "tools/cli/job_flags.h"

namespace refold {

// The flags of the commands that take a spec and print a Sheet.
struct SheetFlags : JobFlags {
  void Declare(Flags& flags) {
    flags.Switch("--json", json, "Print one JSON object, for programs");
    JobFlags::Declare(flags);
  }

  void Print(const Job& job, const Sheet& sheet) const { Print(job, sheet.Format(json)); }
  void Print(const Job& job, const std::string& text) const {
    WithOutput(job, [&](const auto& sink) { sink(text); });
  }

  bool json = false;
};

}  // namespace refold
