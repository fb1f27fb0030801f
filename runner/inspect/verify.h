#pragma once

#include <memory>

#include "runner/engine/limits.h"
#include "runner/engine/monitor.h"
#include "runner/inspect/sheet.h"
#include "runner/query/view.h"

namespace refold {

// Checks a generation against itself, then against a first run over today's inputs in a temporary
// state. The sheet fails unless all agree, and names up to `most_keys` keys that differ. Damage
// that keeps it from reading on may also throw, as it does for any reader.
Sheet Verify(const View& view, const Limits& limits, uint64_t most_keys, Monitor& monitor);

}  // namespace refold
