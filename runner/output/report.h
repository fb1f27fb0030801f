#pragma once

#include <string>

#include "runner/engine/updater.h"
#include "runner/output/json.h"

namespace refold {

// What `run --json` prints.
Json ReportAsJson(const UpdateReport& report);

// One line for people.
std::string Summarize(const UpdateReport& report);

// "12 ms", "1.25 s".
std::string FormatNanos(int64_t nanos);

}  // namespace refold
