#pragma once

#include "runner/output/export.h"

namespace refold {

// Brings the job's output file up to date with `view`, atomically and durably, unless it already
// is or a file is held. True if it was written. Only the state's writer may call it.
bool Publish(const Job& job, const View& view, const Limits& limits, Monitor& monitor);

}  // namespace refold
