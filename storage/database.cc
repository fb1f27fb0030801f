#include <fcntl.h>
#include <fmt/core.h>
#include <rocksdb/cache.h>
#include <rocksdb/convenience.h>
#include <rocksdb/listener.h>
#include <rocksdb/table.h>

#include "refold/error.h"
#include "storage/base/file_checks.h"
#include "storage/base/text.h"
#include "storage/database_internals.h"
#include "storage/file_system.h"
#include "storage/page_patch.h"
#include "storage/read_once.h"

namespace refold {
namespace fs = std::filesystem;
namespace {

constexpr size_t kCacheBytes = size_t{8} << 20;
constexpr uint64_t kFlushAtLogBytes = uint64_t{1} << 20;
// Every one-shot and every reader replays the log, at about a microsecond a row.
constexpr uint64_t kFlushAtLogRows = 5000;
constexpr size_t kFlushAtLogFiles = 16;

class SilentLogger final : public rocksdb::Logger {
 public:
  SilentLogger() : Logger(rocksdb::NUM_INFO_LOG_LEVELS) {}
  using Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

class GateKeeper final : public rocksdb::EventListener {
 public:
  explicit GateKeeper(Database::Internals& internals) : internals_(internals) {}

  // Recovery would write on a thread of its own, outside the gate. We reopen instead.
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status /*error*/,
                            bool* recover) override {
    *recover = false;
  }
  void OnSubcompactionCompleted(const rocksdb::SubcompactionJobInfo& /*info*/) override {
    if (!internals_.compaction_gate) internals_.compaction_gate.lock();
  }

 private:
  Database::Internals& internals_;
};

rocksdb::DBOptions DatabaseOptions(Database::Access access, Database::Internals& internals) {
  rocksdb::DBOptions options;
  options.create_if_missing = access == Database::Access::kCreate;
  options.create_missing_column_families = options.create_if_missing;
  options.env = DatabaseEnvironment();
  options.fail_if_options_file_error = false;
  options.info_log = std::make_shared<SilentLogger>();
  options.listeners.push_back(std::make_shared<GateKeeper>(internals));
  options.max_open_files = access == Database::Access::kRead ? -1 : 256;
  options.max_file_opening_threads = 1;
  options.table_cache_numshardbits = 2;
  options.max_manifest_file_size = size_t{1} << 20;
  options.atomic_flush = true;
  options.avoid_flush_during_recovery = true;
  options.allow_fallocate = false;
  options.advise_random_on_open = false;
  options.skip_stats_update_on_db_open = true;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  options.bytes_per_sync = size_t{2} << 20;
  return options;
}

rocksdb::ColumnFamilyOptions FamilyOptions() {
  // One cache for the process, however many jobs it runs.
  static const std::shared_ptr<rocksdb::Cache> cache = rocksdb::NewLRUCache(kCacheBytes, 2);
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = cache;
  table.format_version = 5;
  table.checksum = rocksdb::kXXH3;
  // Opening a file then reads a few KiB of index, whatever its size.
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  table.metadata_cache_options.partition_pinning = rocksdb::PinningTier::kNone;
  table.enable_index_compression = false;

  rocksdb::ColumnFamilyOptions options;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.merge_operator = MakePatchOperator();
  options.compression = rocksdb::kNoCompression;
  options.disable_auto_compactions = true;
  options.num_levels = 2;
  // Never reached: a flush must not start outside the gate.
  options.write_buffer_size = size_t{1} << 30;
  options.arena_block_size = size_t{256} << 10;
  return options;
}

rocksdb::ReadOptions ReadingAt(const rocksdb::Snapshot* snapshot) {
  rocksdb::ReadOptions options;
  options.snapshot = snapshot;
  // We make none. While it looks for them, RocksDB 7.8 takes a file whose first block cannot be
  // read for one that has ended, and goes on to the next without an error.
  options.ignore_range_deletions = true;
  return options;
}

void RemoveUnfinishedFiles(const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path suffix = entry.path().extension();
    if (suffix == kStagedSuffix || suffix == ".dbtmp") fs::remove(entry.path());
  }
}

// A writer that was killed may have left writes in its log that are visible but not durable.
// RocksDB builds on them, and syncs only the log that it starts. Each writer has done this for
// those before.
void SyncLastLog(const fs::path& folder) {
  std::pair<size_t, fs::path> last;  // a longer number is a later one
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".log" && entry.file_size() > 0)
      last = std::max(last, {entry.path().native().size(), entry.path()});
  }
  if (!last.second.empty()) File(last.second, O_RDONLY).Sync();
}

void CheckStatus(const rocksdb::Status& status, const std::string& what) {
  if (status.ok()) return;
  const std::string cause = Printable(status.ToString());
  if (status.IsShutdownInProgress()) throw Error("interrupted", Error::Kind::kInterrupted);
  // While it opens, RocksDB wraps some I/O errors in other codes.
  const auto says = [&](std::string_view text) { return cause.find(text) != std::string::npos; };
  if (!says("IO error") || says("No such file")) ThrowDamaged(cause);
  throw Error(
      fmt::format("cannot use {}: {}; what was committed is safe, so put that right and run again",
                  what, cause));
}

}  // namespace

Gate::Gate(const fs::path& folder, bool writer)
    : turnstile_(folder / "turnstile.lock", writer), gate_(folder / "gate.lock", writer) {}

void Gate::lock() {
  std::unique_lock threads(threads_);
  turnstile_.Lock();
  gate_.Lock();
  threads.release();
}

void Gate::unlock() {
  gate_.Unlock();
  turnstile_.Unlock();
  threads_.unlock();
}

void Gate::EnterAsReader() {
  turnstile_.Lock();
  gate_.Lock();
  turnstile_.Unlock();
}

Database::Internals::~Internals() {
  for (rocksdb::ColumnFamilyHandle* family : handles) db->DestroyColumnFamilyHandle(family);
}

void Database::Internals::Check(const rocksdb::Status& status) const {
  if (status.ok()) return;
  failed = true;
  CheckStatus(status, "the state in " + Printable(folder.parent_path().string()));
}

// If RocksDB 7.8 cannot read the first row of a file that it ingests, it records an empty range of
// keys and never looks at the file again. Only the catalog has a row with an empty key.
void Database::Internals::CheckKeyRanges() const {
  std::vector<rocksdb::LiveFileMetaData> files;
  db->GetLiveFilesMetaData(&files);
  for (const rocksdb::LiveFileMetaData& file : files) {
    if (!file.largestkey.empty() || file.column_family_name == rocksdb::kDefaultColumnFamilyName)
      continue;
    failed = true;
    ThrowDamaged("the keys of " + Printable(file.relative_filename) + " are not on record");
  }
}

void Database::Internals::Flush() const { Check(db->Flush({}, handles)); }

void Database::Internals::FlushIfDue() const {
  uint64_t bytes = 0;
  size_t files = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() != ".log") continue;
    bytes += StatPath(entry.path()).value_or(FileStat{}).size;
    ++files;
  }
  uint64_t rows = 0;
  db->GetAggregatedIntProperty(rocksdb::DB::Properties::kNumEntriesActiveMemTable, &rows);
  if (bytes < kFlushAtLogBytes && rows < kFlushAtLogRows && files < kFlushAtLogFiles) return;
  // RocksDB drops its logs only in a flush that has something to write.
  if (files >= kFlushAtLogFiles) Check(db->Delete({}, handle(Family::kCatalog), ""));
  Flush();
}

Database::Database(const fs::path& folder, Access access) {
  if (access == Access::kCreate) CreateFolders(folder);
  if (!StatIfPresent(folder)) ThrowDamaged(Printable(folder.string()) + " is missing");
  internals_ = std::make_unique<Internals>(folder, access != Access::kRead);
  Internals& self = *internals_;

  std::vector<rocksdb::ColumnFamilyDescriptor> families;
  families.reserve(kFamilyNames.size());
  const rocksdb::ColumnFamilyOptions family_options = FamilyOptions();
  for (const std::string_view name : kFamilyNames) {
    // RocksDB insists on a family of this name.
    families.emplace_back(families.empty() ? rocksdb::kDefaultColumnFamilyName : std::string(name),
                          family_options);
  }
  const rocksdb::DBOptions options = DatabaseOptions(access, self);
  rocksdb::DB* db = nullptr;
  if (access == Access::kRead) {
    self.gate.EnterAsReader();
    self.Check(rocksdb::DB::OpenForReadOnly(options, folder, families, &self.handles, &db));
    self.gate.LeaveAsReader();
  } else {
    const std::lock_guard gate(self.gate);
    RemoveUnfinishedFiles(folder);
    SyncLastLog(folder);
    const auto open = [&] {
      return rocksdb::DB::Open(options, folder, families, &self.handles, &db);
    };
    const rocksdb::Status status = open();
    // If one probe for a file fails and the next works, RocksDB blames our options.
    self.Check(status.IsInvalidArgument() ? open() : status);
  }
  self.db.reset(db);
  self.CheckKeyRanges();
}

Database::~Database() = default;

const fs::path& Database::folder() const { return internals_->folder; }

bool Database::has_failed() const { return internals_->failed; }

Database::Usage Database::UsageOf(Family family) const {
  rocksdb::ColumnFamilyMetaData metadata;
  internals_->db->GetColumnFamilyMetaData(internals_->handle(family), &metadata);
  Usage usage{metadata.file_count, metadata.size};
  uint64_t rows = 0;
  internals_->db->GetApproximateMemTableStats(internals_->handle(family), {"", "\xFF\xFF"}, &rows,
                                              &usage.unflushed_bytes);
  return usage;
}

void Database::Abandon() { rocksdb::CancelAllBackgroundWork(internals_->db.get(), false); }

Cursor::Cursor(rocksdb::Iterator* iterator) : iterator_(iterator) {}
Cursor::Cursor(Cursor&&) noexcept = default;
Cursor::~Cursor() = default;

bool Cursor::Seek(std::string_view key) {
  iterator_->Seek(ToSlice(key));
  return Settle();
}

bool Cursor::Next() {
  LeavePatchesApart(leaves_patching_);
  iterator_->Next();
  LeavePatchesApart(false);
  return Settle();
}

bool Cursor::Settle() {
  valid_ = iterator_->Valid();
  if (valid_) {
    key_ = iterator_->key().ToStringView();
    value_ = iterator_->value().ToStringView();
  } else {
    CheckStatus(iterator_->status(), "the state");
  }
  return valid_;
}

Snapshot::Snapshot(std::shared_ptr<Database> database)
    : database_(std::move(database)), snapshot_(database_->internals().db->GetSnapshot()) {}

Snapshot::~Snapshot() { database_->internals().db->ReleaseSnapshot(snapshot_); }

bool Snapshot::Get(Family family, std::string_view key, Buffer& value) const {
  const Database::Internals& self = database_->internals();
  const rocksdb::ReadOptions options = ReadingAt(snapshot_);
  rocksdb::PinnableSlice found;
  SetReadingOnce(family == Family::kRuns);
  const rocksdb::Status status = self.db->Get(options, self.handle(family), ToSlice(key), &found);
  SetReadingOnce(false);
  if (status.IsNotFound()) return false;
  self.Check(status);
  value.Clear();
  value.Append(found.ToStringView());
  return true;
}

Cursor Snapshot::Open(Family family, bool bulk) const {
  const Database::Internals& self = database_->internals();
  rocksdb::ReadOptions options = ReadingAt(snapshot_);
  // A block is seldom read twice, and the fresh memory to cache it costs more than reading it.
  options.fill_cache = false;
  if (bulk) options.readahead_size = size_t{256} << 10;
  return Cursor(self.db->NewIterator(options, self.handle(family)));
}

}  // namespace refold
