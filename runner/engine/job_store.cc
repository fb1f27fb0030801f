#include "runner/engine/job_store.h"

#include <fmt/core.h>

#include "refold/error.h"
#include "storage/base/text.h"
#include "storage/shard.h"

namespace refold {

namespace {

bool IsCurrentIntact(const StateFolder& folder) try {
  return folder.CurrentDatabase().has_value();
} catch (const Error&) {
  return false;
}

}  // namespace

std::string DescribeDifference(const Fingerprint& stored, const Fingerprint& wanted) {
  constexpr size_t kMostNamed = 3;
  Fingerprint all = wanted;
  all.insert(stored.begin(), stored.end());
  std::string text;
  size_t count = 0;
  for (const auto& [setting, value] : all) {
    const auto before = stored.find(setting);
    if (before != stored.end() && wanted.contains(setting) && before->second == value) continue;
    if (++count <= kMostNamed) text += (text.empty() ? "" : ", ") + Printable(setting);
  }
  if (count > kMostNamed) text += fmt::format(" and {} more", count - kMostNamed);
  return text.empty() ? text : text + " changed";
}

std::string DescribeDifference(const Head& stored, const Job& job, std::optional<size_t> shards) {
  if (!shards || *shards == stored.shards.size()) {
    return DescribeDifference(stored.fingerprint, job.fingerprint);
  }
  return fmt::format("the number of shards changed from {} to {}", stored.shards.size(), *shards);
}

std::unique_ptr<JobStore> JobStore::TryLock(const std::filesystem::path& state,
                                            std::string_view role) {
  StateFolder folder(state);
  std::unique_ptr<FileLock> lock = folder.TryLockForWriting(role);
  return lock ? std::unique_ptr<JobStore>(new JobStore(std::move(folder), std::move(lock)))
              : nullptr;
}

std::optional<Head> JobStore::OpenCurrent() {
  if (!current_) {
    current_number_ = folder_.CurrentDatabase().value_or(0);
    if (current_number_ == 0) return {};
    current_ =
        std::make_shared<Database>(folder_.DatabasePath(current_number_), Database::Access::kWrite);
  }
  const uint64_t reported = folder_.ReportedGeneration();
  Head head = ReadCommittedHead(Snapshot(current_), reported);
  // The last writer ended within Commit, perhaps before its switch of databases was durable.
  if (head.generation > reported) {
    SyncFolder(folder_.path());
    folder_.ReportGeneration(head.generation);
  }
  return head;
}

bool JobStore::ResumeRebuild(const Job& job, size_t shards) {
  try {
    if (!database_ || database_ == current_) {
      database_ = std::make_shared<Database>(folder_.DatabasePath(current_number_ + 1),
                                             Database::Access::kWrite);
    }
    catalog_.emplace(Snapshot(database_));
  } catch (const Error&) {
    return false;
  }
  const Head& head = catalog_->head();
  const bool finished = head.result_generation != 0;
  if (!DescribeDifference(head, job, shards).empty() ||
      head.generation < folder_.ReportedGeneration() + (finished ? 1 : 0)) {
    return false;
  }
  if (finished) {
    // All but the switch to it was done.
    Transaction nothing(*database_, SIZE_MAX);
    Commit({}, head, nothing);
  }
  return true;
}

void JobStore::StartRebuild(const Job& job, size_t shards, const std::optional<Head>& old) {
  database_.reset();
  folder_.RemoveDatabasesExcept(current_number_);
  database_ = std::make_shared<Database>(folder_.DatabasePath(current_number_ + 1),
                                         Database::Access::kCreate);
  Head head{.fingerprint = job.fingerprint,
            .definition = job.definition,
            .identity = NewIdentity(),
            .generation = old ? old->generation : folder_.ReportedGeneration()};
  head.shards.resize(shards);
  if (old) head.inputs = old->inputs;
  Transaction transaction(*database_, SIZE_MAX);
  catalog_.emplace().Apply({}, std::move(head), transaction);
  transaction.Commit(/*durable=*/false);
}

std::string JobStore::Prepare(const Job& job, bool force_rebuild, std::optional<size_t> shards,
                              const Limits& limits) {
  if (catalog_ && !force_rebuild && DescribeDifference(catalog_->head(), job, shards).empty()) {
    return {};
  }
  catalog_.reset();
  std::optional<Head> old;
  try {
    old = OpenCurrent();
  } catch (const Error&) {
    // A rebuild is the remedy for damage, so it must not depend on what is there. But a passing
    // fault must not cost the result, which it would if we did not know which database to keep.
    if (!force_rebuild || (current_number_ == 0 && IsCurrentIntact(folder_))) throw;
    current_.reset();
  }
  const std::string difference = old ? DescribeDifference(*old, job, shards) : "";
  if (old && difference.empty() && !force_rebuild) {
    limits.CheckFileBytes(Limits::BytesForFiles(old->files, 0));
    database_ = current_;
    folder_.RemoveDatabasesExcept(current_number_);
    catalog_.emplace(Snapshot(database_));
    return {};
  }
  const size_t count = shards.value_or(old ? old->shards.size() : 0);
  if (force_rebuild || !ResumeRebuild(job, count)) StartRebuild(job, count, old);
  return force_rebuild ? "it was asked for" : difference;
}

void JobStore::Commit(FileEdits edits, Head head, Transaction& transaction) {
  catalog_->Apply(std::move(edits), std::move(head), transaction);
  transaction.Commit();
  if (database_ != current_) {
    // If the switch fails midway, only the disk knows which one is current.
    current_.reset();
    folder_.SetCurrentDatabase(++current_number_);
    current_ = database_;
    folder_.RemoveDatabasesExcept(current_number_);
  }
  const Head& committed = catalog_->head();
  folder_.ReportGeneration(committed.generation);
  if (!committed.shards.empty()) RemoveShardsExcept(database_->folder(), committed.shards);
}

void JobStore::Forget() {
  catalog_.reset();
  database_.reset();
  if (current_ && current_->has_failed()) current_.reset();
}

void JobStore::Compact() {
  // The head is about to name other shards.
  catalog_.reset();
  CompactShards(Current());
  if (database_) catalog_.emplace(Snapshot(database_));
  current_->CompactAll();
}

std::function<void()> JobStore::Maintenance() const {
  if (!catalog_) return [] {};
  return
      [database = database_, live = catalog_->segments().run_bytes()] { database->Maintain(live); };
}

}  // namespace refold
