#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runner/engine/intake.h"
#include "runner/engine/job_store.h"
#include "runner/shards/cluster.h"

namespace refold {

struct UpdateOptions {
  Limits limits = Limits::For();
  IntakeOptions intake;
  bool rebuild = false;
  std::optional<size_t> shards;  // 0 for none; by default, as many as the state has
  Cluster* cluster = nullptr;    // runs the tasks of a sharded job, in place of our threads
  std::string trigger = "run";   // for the history
};

struct UpdateReport : UpdateRecord {
  std::string job;
  bool is_new_generation = false;
  std::string rebuilt_because;
  uint64_t keys_total = 0;
  uint64_t skipped_records = 0;
  Counters counters;
  // Each gives the place, the cause and the fix.
  std::vector<std::string> held;
  std::vector<std::string> pending;
  std::vector<std::string> notices;
  int64_t total_nanos = 0;
  uint64_t shards = 0;
  uint64_t shards_updated = 0;

  static void Fields(auto& self, auto&& visit) {
    UpdateRecord::Fields(self, visit);
    visit(self.job, self.is_new_generation, self.rebuilt_because, self.keys_total,
          self.skipped_records, self.counters, self.held, self.pending, self.notices,
          self.total_nanos, self.shards, self.shards_updated);
  }
};

// Brings the store up to date with the job's inputs: scan, plan, map, merge, reduce, commit. A
// first run is an update from an empty state. If it throws, the last generation stands, and the
// store can be used again.
UpdateReport Update(const Job& job, JobStore& store, const UpdateOptions& options,
                    Monitor& monitor);

}  // namespace refold
