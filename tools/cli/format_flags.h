#pragma once

#include <optional>
#include <string>

#include "runner/spec/output_spec.h"
#include "tools/cli/job_flags.h"

namespace refold {

// The flags that choose how a query's rows are written.
struct FormatFlags {
  void Declare(Flags& flags) {
    flags.Option("--format", "FORMAT", format, "tsv (default), csv or jsonl");
    flags.Switch("--json", json, "The same as --format jsonl");
  }

  QueryShape Shape(const JobFlags& job_flags, QueryShape shape = {}) const {
    shape.format = json ? "jsonl" : format;
    shape.file = job_flags.overrides.output;
    return shape;
  }

  std::optional<std::string> format;
  bool json = false;
};

}  // namespace refold
