#pragma once

#include <memory>

#include "runner/engine/workers.h"
#include "runner/shards/cluster.h"

namespace refold {

// The workers of a sharded job: a round of map tasks, then a task for each shard that they touch.
// Without a `cluster` the same tasks run on this process's threads.
std::unique_ptr<Workers> MakeTaskWorkers(const Job& job, JobStore& store, const Limits& limits,
                                         Cluster* cluster, Monitor& monitor);

}  // namespace refold
