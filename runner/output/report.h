#pragma once

#include <string>

#include "runner/engine/updater.h"
#include "runner/output/json.h"

namespace refold {

// What `run --json` prints.
Json ReportAsJson(const UpdateReport& report);

// What a job's inputs are counted in: "file", or "row range" if it reads only other jobs.
std::string_view InputUnit(const Job& job);

// One line for people.
std::string Summarize(const UpdateReport& report, std::string_view unit = "file");

// "12 ms", "1.25 s".
std::string FormatNanos(int64_t nanos);

}  // namespace refold
