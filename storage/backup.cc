#include "storage/backup.h"

#include "refold/error.h"
#include "storage/base/text.h"
#include "storage/catalog.h"
#include "storage/shard.h"
#include "storage/temporary_folder.h"

namespace refold {
namespace fs = std::filesystem;
namespace {

constexpr uint64_t kFirstDatabase = 1;

// Row by row, so that every checksum is checked and garbage is left behind.
void CopyRows(const Snapshot& snapshot, Database& copy, const std::function<void()>& check_stop) {
  Transaction transaction(copy, /*most_logged_bytes=*/0);
  for (size_t number = 0; number < kFamilyNames.size(); ++number) {
    const auto family = static_cast<Family>(number);
    TableWriter& writer = transaction.NewWriter(family);
    Cursor rows = snapshot.Open(family, /*bulk=*/true);
    for (rows.Seek(""); rows.valid(); rows.Next()) {
      check_stop();
      writer.Put(rows.key(), rows.value());
    }
    writer.Close();
  }
  transaction.Commit();
}

// From here on the copy's generations are not the original's, and a job that reads it must not
// take them for those. Returns the generation.
uint64_t GiveOwnIdentity(const std::shared_ptr<Database>& copy) {
  Catalog catalog{Snapshot(copy)};
  Head head = catalog.head();
  head.identity = NewIdentity();
  Transaction transaction(*copy, SIZE_MAX);
  catalog.Apply({}, std::move(head), transaction);
  transaction.Commit();
  return catalog.head().generation;
}

void Fill(const StateFolder& state, const ShardSet& shards,
          const std::function<void()>& check_stop) {
  const std::unique_ptr<FileLock> lock = state.TryLockForWriting("refold backup");
  const auto copy =
      std::make_shared<Database>(state.DatabasePath(kFirstDatabase), Database::Access::kCreate);
  CopyRows(shards.own(), *copy, check_stop);
  for (const std::unique_ptr<Snapshot>& shard : shards.opened()) {
    const ShardVersion version{shard->database().folder().filename()};
    Database shard_copy(ShardFolder(copy->folder(), version), Database::Access::kCreate);
    CopyRows(*shard, shard_copy, check_stop);
  }
  state.ReportGeneration(GiveOwnIdentity(copy));
  state.SetCurrentDatabase(kFirstDatabase);
}

// An existing folder may be a mount point, so it is filled rather than replaced. It becomes a state
// with its last file.
void MoveContents(const fs::path& from, const fs::path& to) {
  const std::vector<fs::path> entries(fs::directory_iterator(from), {});
  std::vector<fs::path> moved;
  try {
    for (const fs::path& entry : entries) {
      if (entry.filename() == StateFolder::kFormatFile) continue;
      fs::rename(entry, to / entry.filename());
      moved.push_back(to / entry.filename());
    }
    SyncFolder(to);
    fs::rename(from / StateFolder::kFormatFile, to / StateFolder::kFormatFile);
  } catch (...) {
    // Or the next attempt would refuse the folder.
    std::error_code ignored;
    for (const fs::path& entry : moved) fs::remove_all(entry, ignored);
    throw;
  }
}

void RefuseUnlessEmpty(const fs::path& target) {
  TemporaryFolder::RemoveAbandoned(target);
  if (fs::is_directory(target) && fs::is_empty(target)) return;
  throw Error(Printable(target.string()) +
              " is not an empty folder, and was left alone; name a new folder for the backup");
}

}  // namespace

void CopyState(const StateFolder& source, const ShardSet& shards, const fs::path& target,
               const std::function<void()>& check_stop) {
  const bool exists = fs::exists(fs::symlink_status(target));
  const fs::path parent = exists ? target : target.parent_path();
  exists ? RefuseUnlessEmpty(target) : CreateFolders(parent);

  const TemporaryFolder staging(parent);
  const StateFolder copy(staging.path() / "state");
  Fill(copy, shards, check_stop);
  // The output is still this job's own, and no input, though the copy has yet to write it.
  if (const std::optional<Publication> last = source.ReadPublication()) {
    copy.WritePublication(
        {PublicationPath(target, (source.path() / last->path).lexically_normal())},
        /*durable=*/true);
  }
  fs::permissions(copy.path(), fs::status(source.path()).permissions() | fs::perms::owner_all);
  exists ? MoveContents(copy.path(), target) : fs::rename(copy.path(), target);
  SyncFolder(parent);
}

}  // namespace refold
