#pragma once

#include <map>
#include <string>
#include <vector>

#include "runner/engine/delta.h"
#include "runner/engine/reduce_stage.h"
#include "runner/shards/round.h"

// A shard's task has the shard's number, and its note holds the version to start from. It stores
// the shard's share of the new runs, merges and reduces, and leaves a new version.
namespace refold {

// The common note.
struct ShardPlan {
  std::vector<std::string> run_files;
  std::vector<SegmentId> dropped;  // ascending; old or new, no file will refer to them
  // The Delta.
  Delta::Weights weights;
  std::vector<SegmentId> order_before;
  std::vector<SegmentId> order_after;
  // Of the ReduceSetting.
  uint64_t generation = 0;
  bool from_empty = false;
  bool had_counters = false;

  static void Fields(auto& self, auto&& visit) {
    visit(self.run_files, self.dropped, self.weights, self.order_before, self.order_after,
          self.generation, self.from_empty, self.had_counters);
  }
};

struct ShardTaskResult {
  ShardVersion version;
  ReduceWork work;
  // Unless this is set, the version's changes family holds the generation's changes.
  bool feed_is_reset = false;

  static void Fields(auto& self, auto&& visit) {
    visit(self.version, self.work, self.feed_is_reset);
  }
};

void RunShardTask(const Round& round, size_t shard, const Job& job, const Limits& limits,
                  Monitor& monitor);

}  // namespace refold
