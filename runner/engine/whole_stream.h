#pragma once

#include "runner/engine/delta.h"
#include "runner/engine/key_reducer.h"
#include "runner/engine/limits.h"

namespace refold {

// For a reducer that sees everything. Merges the runs of all segments that stand after `delta`,
// since the new shuffle cannot be read before the commit, and runs each partition. It stages the
// rows twice: in the order they came, for the output, and by key, for queries and the feed.
ReduceWork ReduceWholeStream(const ReduceSetting& setting, const Catalog& catalog,
                             const Delta& delta, const Limits& limits);

}  // namespace refold
