#include "storage/shard.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>

#include <set>

#include "refold/error.h"
#include "storage/base/archive.h"
#include "storage/base/file_checks.h"
#include "storage/base/text.h"
#include "storage/catalog.h"

namespace refold {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view kShardsFolder = "shards";
// The one row of a shard's catalog family. It is written last, and holds the version's name.
constexpr std::string_view kNameKey = "version";

// A sealed version's logs are empty, and its locks must stay its own.
void CopyVersion(const fs::path& from, const fs::path& to) {
  if (!StatIfPresent(from)) ThrowDamaged(Printable(from.string()) + " is missing");
  for (const fs::directory_entry& entry : fs::directory_iterator(from)) {
    const fs::path& source = entry.path();
    const fs::path target = to / source.filename();
    const fs::path kind = source.extension();
    if (kind == ".log" || kind == ".lock" || source.filename() == "LOCK") continue;
    std::error_code cannot_link;
    if (kind == ".sst") fs::create_hard_link(source, target, cannot_link);
    if (kind == ".sst" && !cannot_link) continue;
    fs::copy_file(source, target);
    File(target, O_RDONLY).Sync();
  }
}

void CheckName(const Snapshot& shard, const ShardVersion& version) {
  Buffer name;
  if (!shard.Get(Family::kCatalog, kNameKey, name) || name.view() != version.name) {
    ThrowDamaged("the shard " + Printable(version.name) + " lacks its last commit");
  }
}

}  // namespace

fs::path ShardFolder(const fs::path& home, const ShardVersion& version) {
  return home / kShardsFolder / version.name;
}

std::unique_ptr<Snapshot> OpenShard(const fs::path& home, const ShardVersion& version) {
  auto shard = std::make_unique<Snapshot>(
      std::make_shared<Database>(ShardFolder(home, version), Database::Access::kRead));
  CheckName(*shard, version);
  return shard;
}

void RemoveShardsExcept(const fs::path& home, std::span<const ShardVersion> kept) {
  std::set<fs::path> names;
  for (const ShardVersion& version : kept) names.insert(version.name);
  // A twin may still be writing in one. What is left of it goes next time.
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(home / kShardsFolder, ignored)) {
    if (!names.contains(entry.path().filename())) fs::remove_all(entry.path(), ignored);
  }
}

void CompactShards(const std::shared_ptr<Database>& database) {
  Catalog catalog{Snapshot(database)};
  Head head = catalog.head();
  if (head.shards.empty()) return;
  try {
    for (size_t shard = 0; shard < head.shards.size(); ++shard) {
      if (head.shards[shard].name.empty()) continue;
      ShardDraft draft(database->folder(), shard, head.shards[shard]);
      draft.database()->CompactAll();
      head.shards[shard] = draft.Seal();
    }
  } catch (...) {
    RemoveShardsExcept(database->folder(), catalog.head().shards);
    throw;
  }
  Transaction transaction(*database, SIZE_MAX);
  catalog.Apply({}, std::move(head), transaction);
  transaction.Commit();
  RemoveShardsExcept(database->folder(), catalog.head().shards);
}

void AllowAllOpenFiles() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 1 << 16));
  setrlimit(RLIMIT_NOFILE, &limit);
}

std::vector<StoredRun> ReadShardRuns(const Snapshot& shard, SegmentId segment) {
  Buffer row;
  if (!shard.Get(Family::kSegments, NumericKey(segment), row)) return {};
  return archive::Decode<std::vector<StoredRun>>(row.view());
}

void StageShardRuns(TableWriter& segments, SegmentId segment, const std::vector<StoredRun>& runs) {
  segments.Put(NumericKey(segment), archive::Encode(runs).view());
}

ShardDraft::ShardDraft(const fs::path& home, size_t shard, const ShardVersion& base)
    : version_(base) {
  version_.name = fmt::format("{}-{}", shard, NewIdentity());
  const fs::path folder = ShardFolder(home, version_);
  // A task that outlives its update must not bring back a database that has been removed.
  fs::create_directory(folder.parent_path());
  fs::create_directory(folder);
  if (base.name.empty()) {
    database_ = std::make_shared<Database>(folder, Database::Access::kCreate);
    return;
  }
  CopyVersion(ShardFolder(home, base), folder);
  database_ = std::make_shared<Database>(folder, Database::Access::kWrite);
  CheckName(Snapshot(database_), base);
}

ShardVersion ShardDraft::Seal() {
  Transaction transaction(*database_, SIZE_MAX);
  transaction.NewWriter(Family::kCatalog).Put(kNameKey, version_.name);
  transaction.Commit(/*durable=*/false);
  database_->Flush();
  database_->Maintain(version_.run_bytes);
  const fs::path folder = std::exchange(database_, nullptr)->folder();
  for (const fs::path& named : {folder, folder.parent_path(), folder.parent_path().parent_path()}) {
    SyncFolder(named);
  }
  return version_;
}

}  // namespace refold
