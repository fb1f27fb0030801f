#pragma once

#include "runner/output/export.h"

namespace refold {

// Every row in key order, without a header. Threads take turns at reading a chunk of stored rows
// and at writing its text, and reduce and format side by side.
void ExportInParallel(const View& view, const OutputSpec& output, const Limits& limits,
                      Monitor& monitor, const TextSink& sink);

}  // namespace refold
