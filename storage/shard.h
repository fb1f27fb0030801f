#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "storage/catalog_rows.h"

// A sharded job's database keeps the catalog and the feed. Its runs, shuffle and results are split
// by a hash of the key over shards. Each version of a shard is a database that never changes, in a
// folder below the job's database. The head names them, so one commit switches them all.
namespace refold {

inline constexpr size_t kMaxShards = 1024;

inline size_t ShardOfKey(std::string_view key, size_t shards) { return Hash64(key) % shards; }

// `home` is the folder of the job's database.
std::filesystem::path ShardFolder(const std::filesystem::path& home, const ShardVersion& version);
// Reports damage unless it is whole.
std::unique_ptr<Snapshot> OpenShard(const std::filesystem::path& home, const ShardVersion& version);
// Earlier versions, and what tasks left that failed or lost to a twin.
void RemoveShardsExcept(const std::filesystem::path& home, std::span<const ShardVersion> kept);

// Gives each shard a version without garbage, and commits those. The caller is the job's writer.
void CompactShards(const std::shared_ptr<Database>& database);

// For one who holds the files of many databases open.
void AllowAllOpenFiles();

// A shard's share of a segment's runs, which its segments family lists.
std::vector<StoredRun> ReadShardRuns(const Snapshot& shard, SegmentId segment);
void StageShardRuns(TableWriter& segments, SegmentId segment, const std::vector<StoredRun>& runs);

// The next version of a shard, while it is written. It starts as a copy of `base` that shares its
// table files, under a name of its own, so any number of attempts may run at once.
class ShardDraft {
 public:
  ShardDraft(const std::filesystem::path& home, size_t shard, const ShardVersion& base);

  const std::shared_ptr<Database>& database() const { return database_; }
  ShardVersion& version() { return version_; }

  // Makes it durable, compacts what is due and closes it. No snapshot of it may be left.
  ShardVersion Seal();

 private:
  ShardVersion version_;
  std::shared_ptr<Database> database_;
};

}  // namespace refold
