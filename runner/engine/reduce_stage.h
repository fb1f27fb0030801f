#pragma once

#include "runner/engine/delta.h"
#include "runner/engine/key_reducer.h"
#include "runner/engine/limits.h"
#include "runner/engine/monitor.h"

namespace refold {

// Adds the delta's `runs` to the shuffle and reduces exactly the keys that they touch, in one pass
// that is split by key range over all threads. It only stages; nothing shows until the commit.
ReduceWork MergeAndReduce(const ReduceSetting& setting, std::vector<WeightedRun> runs,
                          const Delta& delta, const Limits& limits, Monitor& monitor);

}  // namespace refold
