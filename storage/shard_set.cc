#include "storage/shard_set.h"

#include "storage/merged_cursor.h"
#include "storage/shard.h"

namespace refold {

ShardSet::ShardSet(const Snapshot& own, const Head& head) : own_(own) {
  if (!head.shards.empty()) AllowAllOpenFiles();
  for (const ShardVersion& version : head.shards) {
    if (!version.name.empty()) shards_.push_back(OpenShard(own.database().folder(), version));
  }
}

Cursor ShardSet::Open(Family family, bool bulk) const {
  if (shards_.empty()) return own_.Open(family, bulk);
  // Each shard would have its own buffer to read ahead into.
  constexpr size_t kMostReadAhead = 64;
  std::vector<Cursor> cursors;
  cursors.reserve(shards_.size());
  for (const std::unique_ptr<Snapshot>& shard : shards_) {
    cursors.push_back(shard->Open(family, bulk && shards_.size() <= kMostReadAhead));
  }
  if (cursors.size() == 1) return std::move(cursors.front());
  return family == Family::kShuffle ? MergePages(std::move(cursors))
                                    : MergeRows(std::move(cursors));
}

void ShardSet::AddRuns(const SegmentRow& segment, int64_t weight,
                       std::vector<WeightedRun>& runs) const {
  for (const StoredRun& run : segment.runs) runs.push_back(run.Weighted(own_, weight));
  for (const std::unique_ptr<Snapshot>& shard : shards_) {
    for (const StoredRun& run : ReadShardRuns(*shard, segment.id)) {
      runs.push_back(run.Weighted(*shard, weight));
    }
  }
}

std::vector<const Database*> ShardSet::databases() const {
  std::vector<const Database*> databases = {&own_.database()};
  for (const std::unique_ptr<Snapshot>& shard : shards_) databases.push_back(&shard->database());
  return databases;
}

Database::Usage ShardSet::UsageOf(Family family) const {
  Database::Usage total;
  for (const Database* database : databases()) {
    const Database::Usage usage = database->UsageOf(family);
    total.files += usage.files;
    total.bytes += usage.bytes;
    total.unflushed_bytes += usage.unflushed_bytes;
  }
  return total;
}

}  // namespace refold
