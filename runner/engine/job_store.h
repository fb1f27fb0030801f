#pragma once

#include <memory>
#include <optional>
#include <string>

#include "runner/engine/limits.h"
#include "runner/spec/job.h"
#include "storage/catalog.h"
#include "storage/state_folder.h"

namespace refold {

// What differs between two fingerprints, in words; empty if nothing does.
std::string DescribeDifference(const Fingerprint& stored, const Fingerprint& wanted);
// The same for a stored state, and a job that is to have this many shards, if that is given.
std::string DescribeDifference(const Head& stored, const Job& job, std::optional<size_t> shards);

// A job's state, in the hands of its one writer. A first run or a rebuild fills a database of its
// own, which takes the place of the old one when it commits.
class JobStore {
 public:
  // Null if another process is the writer. `role` is what others are told of this one.
  static std::unique_ptr<JobStore> TryLock(const std::filesystem::path& state,
                                           std::string_view role);

  const StateFolder& folder() const { return folder_; }

  // The database of the last commit, whatever the spec says now. Null before the first.
  const std::shared_ptr<Database>& Current() {
    OpenCurrent();
    return current_;
  }

  // Opens the database that an update of `job` works on. Returns why that is a rebuild, if it is.
  std::string Prepare(const Job& job, bool force_rebuild, std::optional<size_t> shards,
                      const Limits& limits);
  // After Prepare.
  const std::shared_ptr<Database>& database() const { return database_; }
  Catalog& catalog() { return *catalog_; }

  // Makes everything staged visible, durably. A crash leaves all of it or none.
  void Commit(FileEdits edits, Head head, Transaction& transaction);

  // After a failure: drops what is in memory, and may no longer match the disk. A database that
  // has failed is closed, and can be opened again once all its snapshots are gone.
  void Forget();

  // Rewrites the last commit without its garbage.
  void Compact();

  // Housekeeping that is due, as a task that may run beside the next update.
  std::function<void()> Maintenance() const;

 private:
  JobStore(StateFolder folder, std::unique_ptr<FileLock> lock)
      : folder_(std::move(folder)), lock_(std::move(lock)) {}

  std::optional<Head> OpenCurrent();
  bool ResumeRebuild(const Job& job, size_t shards);
  void StartRebuild(const Job& job, size_t shards, const std::optional<Head>& old);

  StateFolder folder_;
  std::unique_ptr<FileLock> lock_;
  uint64_t current_number_ = 0;  // 0 if there is none
  std::shared_ptr<Database> current_;
  std::shared_ptr<Database> database_;  // the current one, or the one after it
  std::optional<Catalog> catalog_;
};

}  // namespace refold
