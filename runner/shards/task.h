#pragma once

#include <filesystem>

#include "runner/engine/limits.h"
#include "runner/engine/monitor.h"

namespace refold {

// Runs one task of a round in a process that has nothing else, and leaves its result or its
// failure there. It does nothing if another attempt has finished.
void RunTask(const std::filesystem::path& round, size_t number, const Limits& limits,
             Monitor& monitor);

}  // namespace refold
