#pragma once

#include <rocksdb/db.h>

#include <atomic>
#include <mutex>
#include <vector>

#include "storage/database.h"
#include "storage/file_lock.h"

namespace refold {

// Keeps readers that are opening the database apart from changes to its files. BasicLockable, for
// the writer.
class Gate {
 public:
  Gate(const std::filesystem::path& folder, bool writer);

  void lock();
  void unlock();
  void EnterAsReader();
  void LeaveAsReader() { gate_.Unlock(); }

 private:
  std::mutex threads_;
  // A waiting writer holds the turnstile, so that a stream of readers cannot starve it.
  FileLock turnstile_;
  FileLock gate_;
};

struct Database::Internals {
  Internals(const std::filesystem::path& path, bool writer) : folder(path), gate(path, writer) {}
  ~Internals();

  rocksdb::ColumnFamilyHandle* handle(Family family) const {
    return handles[static_cast<size_t>(family)];
  }
  // Throws the Error that a failure means for the user.
  void Check(const rocksdb::Status& status) const;
  // These two need the gate.
  void CheckKeyRanges() const;
  void Flush() const;
  void FlushIfDue() const;

  std::filesystem::path folder;
  Gate gate;
  std::unique_ptr<rocksdb::DB> db;
  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  std::atomic<uint64_t> staged_files = 0;
  mutable std::atomic<bool> failed = false;
  std::mutex compaction;
  // Taken when a compaction has written its output and is about to install it.
  std::unique_lock<Gate> compaction_gate{gate, std::defer_lock};
};

inline constexpr std::string_view kStagedSuffix = ".staged";

inline rocksdb::Slice ToSlice(std::string_view bytes) { return {bytes.data(), bytes.size()}; }

}  // namespace refold
