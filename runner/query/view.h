#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "runner/engine/placement_order.h"
#include "runner/spec/job.h"
#include "storage/base/spill_buffer.h"
#include "storage/catalog.h"
#include "storage/shard_set.h"

namespace refold {

// One whole generation of a job, which every query reads. Threads may share it.
class View {
 public:
  // From the job's state, beside any writer. Null if nothing has been committed yet.
  static std::shared_ptr<const View> TryOpen(const std::shared_ptr<const Job>& job);
  // Throws instead of null.
  static std::shared_ptr<const View> Open(const std::shared_ptr<const Job>& job);

  // What `database` holds now.
  View(std::shared_ptr<const Job> job, std::shared_ptr<Database> database, uint64_t at_least = 0);

  // The job that made these results: an earlier one, if the spec has changed since.
  const Job& job() const { return *job_; }
  const Head& head() const { return head_; }
  // For the catalog and the feed.
  const Snapshot& snapshot() const { return snapshot_; }
  // For the runs, the shuffle and the results.
  const ShardSet& shards() const { return shards_; }
  // What has changed in the spec since, in words; empty if nothing has.
  const std::string& spec_difference() const { return spec_difference_; }
  const PlacementOrder& order() const;
  Scratch scratch(size_t memory_bytes) const { return {scratch_folder_, memory_bytes}; }

  // What a reader should be told: that the result is incomplete, or from an earlier spec.
  std::vector<std::string> Warnings() const;

 private:
  std::shared_ptr<const Job> job_;
  Snapshot snapshot_;
  Head head_;
  ShardSet shards_;
  std::string spec_difference_;
  std::filesystem::path scratch_folder_;
  mutable std::once_flag order_loaded_;
  mutable PlacementOrder order_;
};

}  // namespace refold
