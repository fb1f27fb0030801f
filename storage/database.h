#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "refold/buffer.h"

namespace rocksdb {
class Iterator;
class Snapshot;
}  // namespace rocksdb

namespace refold {

enum class Family : uint8_t { kCatalog, kSegments, kRuns, kShuffle, kResults, kChanges, kStream };

inline constexpr std::array<std::string_view, 7> kFamilyNames = {
    "catalog", "segments", "runs", "shuffle", "results", "changes", "stream"};

// One RocksDB. Its files change only inside our own calls, under a lock that readers in other
// processes take while they open it. So a reader never waits for an update, only for a commit,
// and once open needs no lock: it holds every file that it reads.
class Database {
 public:
  enum class Access : uint8_t { kRead, kWrite, kCreate };
  struct Usage {
    uint64_t files = 0;
    uint64_t bytes = 0;
    uint64_t unflushed_bytes = 0;
  };
  struct Internals;

  Database(const std::filesystem::path& folder, Access access);
  ~Database();

  const std::filesystem::path& folder() const;
  Usage UsageOf(Family family) const;
  // After a failed operation it may refuse all writes until it is opened again.
  bool has_failed() const;

  // Flushes and compacts what is due, since a one-shot exits before RocksDB's own threads would.
  // It may run beside an update. `live_run_bytes` tells how much of the runs is garbage.
  void Maintain(uint64_t live_run_bytes);
  // Leaves nothing that is only in the logs.
  void Flush();
  // Leaves no garbage.
  void CompactAll();
  // Makes a running compaction give up, and all later writes fail. Any thread may call it.
  void Abandon();

  // For storage/ only.
  Internals& internals() const { return *internals_; }

 private:
  std::unique_ptr<Internals> internals_;
};

// Rows of one family in order. A read error throws; it never looks like the end.
class Cursor {
 public:
  explicit Cursor(rocksdb::Iterator* iterator);
  Cursor(Cursor&&) noexcept;
  ~Cursor();

  // To the first row at or above `key`.
  bool Seek(std::string_view key);
  bool Next();
  // From the next row on, a page may need Patched. Threads that share the cursor then do that work
  // side by side.
  void LeavePatching() { leaves_patching_ = true; }
  bool valid() const { return valid_; }
  // Not padded.
  std::string_view key() const { return key_; }
  std::string_view value() const { return value_; }

 private:
  bool Settle();

  std::unique_ptr<rocksdb::Iterator> iterator_;
  std::string_view key_;
  std::string_view value_;
  bool valid_ = false;
  bool leaves_patching_ = false;
};

// All families as of one commit. Threads may share it; it must outlive its cursors.
class Snapshot {
 public:
  explicit Snapshot(std::shared_ptr<Database> database);
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  ~Snapshot();

  const Database& database() const { return *database_; }
  bool Get(Family family, std::string_view key, Buffer& value) const;
  // A `bulk` reader reads ahead.
  Cursor Open(Family family, bool bulk = false) const;

 private:
  std::shared_ptr<Database> database_;
  const rocksdb::Snapshot* snapshot_;
};

// A row key that sorts as the numbers do.
template <typename... Numbers>
std::string NumericKey(Numbers... numbers) {
  const std::array<uint64_t, sizeof...(numbers)> words = {__builtin_bswap64(numbers)...};
  return {reinterpret_cast<const char*>(words.data()), sizeof words};
}

}  // namespace refold
