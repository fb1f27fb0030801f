#include "runner/engine/segment_store.h"

#include <chrono>
#include <future>

namespace refold {
namespace {

using Clock = std::chrono::steady_clock;

// The most work that a crash may cost each thread.
constexpr auto kCheckpointInterval = std::chrono::seconds(2);
// Each checkpoint numbers its runs in a range of its own, so that their files do not overlap.
constexpr uint64_t kRunsPerCheckpoint = uint64_t{1} << 24;

class CheckpointWriter final : public SegmentStore::Writer {
 public:
  CheckpointWriter(Database& database, const Limits& limits, std::atomic<uint64_t>& free_run_ids)
      : database_(database), limits_(limits), free_run_ids_(free_run_ids) {}

  void AddRun(SegmentRow& segment, const std::function<void(PageBuilder&)>& fill) override {
    if (!transaction_) BeginCheckpoint();
    segment.runs.push_back(
        StoredRun::Write(*run_rows_, next_run_id_++, limits_.merge.page_bytes, fill));
  }

  void EndSegment(const SegmentRow& segment) override {
    if (!transaction_) BeginCheckpoint();
    StageSegment(*segment_rows_, segment);
    unsaved_bytes_ += segment.bytes;
    if (unsaved_bytes_ >= limits_.checkpoint_bytes || Clock::now() >= checkpoint_due_) Checkpoint();
  }

  void Close() override {
    if (transaction_) transaction_->Commit(/*durable=*/false);
    if (saving_.valid()) saving_.get();
  }

 private:
  void BeginCheckpoint() {
    // Runs are few large rows, and in the log they would be written twice.
    transaction_ = std::make_unique<Transaction>(database_, limits_.logged_commit_bytes / 8);
    run_rows_ = &transaction_->NewWriter(Family::kRuns);
    segment_rows_ = &transaction_->NewWriter(Family::kSegments);
    next_run_id_ = free_run_ids_.fetch_add(kRunsPerCheckpoint);
  }

  void Checkpoint() {
    if (saving_.valid()) saving_.get();
    // Mostly a wait for the disk, which need not hold up the mapping.
    saving_ = std::async(std::launch::async,
                         [saved = std::move(transaction_)] { saved->Commit(/*durable=*/false); });
    unsaved_bytes_ = 0;
    checkpoint_due_ = Clock::now() + kCheckpointInterval;
  }

  Database& database_;
  const Limits& limits_;
  std::atomic<uint64_t>& free_run_ids_;
  std::future<void> saving_;
  std::unique_ptr<Transaction> transaction_;
  TableWriter* run_rows_ = nullptr;
  TableWriter* segment_rows_ = nullptr;
  uint64_t next_run_id_ = 0;
  uint64_t unsaved_bytes_ = 0;
  Clock::time_point checkpoint_due_ = Clock::now() + kCheckpointInterval;
};

class CheckpointStore final : public SegmentStore {
 public:
  CheckpointStore(Database& database, const Catalog& catalog, const Limits& limits)
      : database_(database),
        limits_(limits),
        next_segment_id_(catalog.segments().next_id()),
        free_run_ids_(catalog.segments().next_run_id()) {}

  SegmentId NewSegmentId() override { return next_segment_id_++; }
  std::unique_ptr<Writer> NewWriter() override {
    return std::make_unique<CheckpointWriter>(database_, limits_, free_run_ids_);
  }

 private:
  Database& database_;
  const Limits& limits_;
  SegmentId next_segment_id_;
  std::atomic<uint64_t> free_run_ids_;
};

}  // namespace

std::unique_ptr<SegmentStore> MakeCheckpointStore(Database& database, const Catalog& catalog,
                                                  const Limits& limits) {
  return std::make_unique<CheckpointStore>(database, catalog, limits);
}

}  // namespace refold
