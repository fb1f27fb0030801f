#pragma once

#include <memory>
#include <span>
#include <vector>

#include "storage/catalog_rows.h"

namespace refold {

// Reads a generation's runs, shuffle and results, wherever they are: in its shards, or else in the
// job's own database. Threads may share it.
class ShardSet {
 public:
  // `own` must outlive it.
  ShardSet(const Snapshot& own, const Head& head);

  // The shuffle or the results, as one database would hold them.
  Cursor Open(Family family, bool bulk) const;
  // Adds the segment's runs to `runs`.
  void AddRuns(const SegmentRow& segment, int64_t weight, std::vector<WeightedRun>& runs) const;

  const Snapshot& own() const { return own_; }
  // The shards that have ever held anything.
  std::span<const std::unique_ptr<Snapshot>> opened() const { return shards_; }
  // The job's own, then those of its shards.
  std::vector<const Database*> databases() const;
  Database::Usage UsageOf(Family family) const;

 private:
  const Snapshot& own_;
  std::vector<std::unique_ptr<Snapshot>> shards_;
};

}  // namespace refold
