#include "runner/engine/map_stage.h"

#include <chrono>
#include <condition_variable>
#include <future>
#include <mutex>
#include <unordered_map>

#include "storage/base/parallel.h"

namespace refold {
namespace {

using Clock = std::chrono::steady_clock;

// The most work that a crash may cost each thread.
constexpr auto kCheckpointInterval = std::chrono::seconds(2);
// Each checkpoint numbers its runs in a range of its own, so that their files do not overlap.
constexpr uint64_t kRunsPerCheckpoint = uint64_t{1} << 24;

struct OpenFile {
  OpenFile(const FileReader::Setting& setting, const PlannedFile& file, Reading& result)
      : input(file.name.input), reading(result), reader(setting, file, result) {}

  size_t input;
  Reading& reading;
  FileReader reader;
  uint64_t bytes_counted = 0;
  std::atomic<bool> failed = false;
};

// Hands out files. Only one thread cuts a file at a time, but it lets go before it maps, so that
// one large file keeps all threads busy.
class FileQueue {
 public:
  FileQueue(const FileReader::Setting& setting, std::span<const PlannedFile* const> files,
            std::span<Reading> readings)
      : setting_(setting), files_(files), readings_(readings) {}

  // Null when there is nothing left.
  std::shared_ptr<OpenFile> Take() {
    std::unique_lock lock(mutex_);
    changed_.wait(
        lock, [&] { return cancelled_ || !idle_.empty() || next_ < files_.size() || taken_ == 0; });
    if (cancelled_ || (idle_.empty() && next_ == files_.size())) return nullptr;
    ++taken_;
    if (idle_.empty()) {
      const size_t index = next_++;
      lock.unlock();
      return std::make_shared<OpenFile>(setting_, *files_[index], readings_[index]);
    }
    std::shared_ptr<OpenFile> file = std::move(idle_.back());
    idle_.pop_back();
    return file;
  }

  void Release(const std::shared_ptr<OpenFile>& file, bool finished) {
    const std::lock_guard lock(mutex_);
    --taken_;
    if (!finished) idle_.push_back(file);
    changed_.notify_all();
  }

  void Cancel() {
    const std::lock_guard lock(mutex_);
    cancelled_ = true;
    changed_.notify_all();
  }

 private:
  const FileReader::Setting& setting_;
  std::span<const PlannedFile* const> files_;
  std::span<Reading> readings_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::shared_ptr<OpenFile>> idle_;
  size_t next_ = 0;
  size_t taken_ = 0;
  bool cancelled_ = false;
};

// What the threads share.
struct Shared {
  const FileReader::Setting& setting;
  Database& database;
  Monitor& monitor;
  FileQueue queue;
  MapResult& result;
  std::atomic<uint64_t> next_run_id;
  SegmentId next_segment_id;
  std::mutex mutex;
  std::unordered_map<Digest, SegmentId, decltype([](const Digest& digest) { return digest.low; })>
      claimed;

  // Gives the segment its id. False if another thread has the same text in hand.
  bool Claim(SegmentRow& segment) {
    const std::lock_guard lock(mutex);
    const auto [claim, is_first] = claimed.try_emplace(
        {segment.digest.high ^ segment.context, segment.digest.low}, next_segment_id);
    if (is_first) ++next_segment_id;
    segment.id = claim->second;
    return is_first;
  }
};

class Worker {
 public:
  explicit Worker(Shared& shared)
      : shared_(shared),
        limits_(shared.setting.limits),
        mapper_(shared.setting.job, limits_, &shared.monitor) {}

  void Run() {
    while (!shared_.monitor.stop) {
      const std::shared_ptr<OpenFile> file = shared_.queue.Take();
      if (!file) break;
      std::optional<Cutter::Cut> cut = CutUntilNew(*file);
      shared_.queue.Release(file, !cut || file->reader.done());
      if (cut) MapSegment(*file, *cut);
    }
    FinalCheckpoint();
    shared_.monitor.CheckStop();
    const std::lock_guard lock(shared_.mutex);
    shared_.result.work.bytes_read += work_.bytes_read;
    shared_.result.work.bytes_mapped += work_.bytes_mapped;
    shared_.result.work.records_mapped += work_.records_mapped;
    std::ranges::move(segments_, std::back_inserter(shared_.result.segments));
    shared_.result.failures.merge(failures_);
  }

 private:
  std::optional<Cutter::Cut> CutUntilNew(OpenFile& file) {
    while (!file.reader.done() && !file.failed && !shared_.monitor.stop) {
      std::optional<Cutter::Cut> cut = file.reader.Next(mapper_, window_);
      const uint64_t newly_read =
          file.reader.bytes_read() - std::exchange(file.bytes_counted, file.reader.bytes_read());
      work_.bytes_read += newly_read;
      shared_.monitor.done_bytes += newly_read;
      if (!cut) break;
      const bool is_new = cut->known == nullptr && shared_.Claim(cut->segment);
      file.reading.segments.push_back(cut->known != nullptr ? cut->known->id : cut->segment.id);
      if (is_new) return cut;
    }
    return {};
  }

  // A segment that is stopped midway fails, so that those before it are still saved.
  std::optional<BadRecord> MapText(OpenFile& file, const SegmentText& text, SegmentRow& segment) {
    try {
      return mapper_.Map(file.input, file.reader.source_file(), file.reader.layout(), text, segment,
                         [&](const auto& fill) {
                           segment.runs.push_back(StoredRun::Write(*run_rows_, next_run_id_++,
                                                                   limits_.merge.page_bytes, fill));
                         });
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::kInterrupted || !shared_.monitor.stop) throw;
      return BadRecord{SegmentMapper::kNoLine, error.what()};
    }
  }

  void MapSegment(OpenFile& file, Cutter::Cut& cut) {
    if (!transaction_) BeginCheckpoint();
    SegmentRow& segment = segments_.emplace_back(std::move(cut.segment));
    const std::optional<BadRecord> failure = MapText(file, cut.text, segment);
    if (failure) {
      failures_[segment.id] = *failure;
      file.failed = true;
      // It is stored only so that its runs are collected. Nothing must ever match it.
      segment.context = ~segment.context;
    }
    StageSegment(*segment_rows_, segment);
    work_.bytes_mapped += segment.bytes;
    work_.records_mapped += segment.records;
    unsaved_bytes_ += segment.bytes;
    if (unsaved_bytes_ >= limits_.checkpoint_bytes || Clock::now() >= checkpoint_due_) Checkpoint();
  }

  void BeginCheckpoint() {
    transaction_ = std::make_unique<Transaction>(shared_.database, limits_.logged_commit_bytes);
    run_rows_ = &transaction_->NewWriter(Family::kRuns);
    segment_rows_ = &transaction_->NewWriter(Family::kSegments);
    next_run_id_ = shared_.next_run_id.fetch_add(kRunsPerCheckpoint);
    unsaved_bytes_ = 0;
    checkpoint_due_ = Clock::now() + kCheckpointInterval;
  }

  void Checkpoint() {
    if (!transaction_) return;
    if (saving_.valid()) saving_.get();
    // Mostly a wait for the disk, which need not hold up the mapping.
    saving_ = std::async(std::launch::async,
                         [saved = std::move(transaction_)] { saved->Commit(/*durable=*/false); });
  }

  void FinalCheckpoint() {
    if (transaction_) transaction_->Commit(/*durable=*/false);
    if (saving_.valid()) saving_.get();
  }

  Shared& shared_;
  const Limits& limits_;
  SegmentMapper mapper_;
  Buffer window_;
  MapWork work_;
  std::vector<SegmentRow> segments_;
  std::map<SegmentId, BadRecord> failures_;

  std::future<void> saving_;
  std::unique_ptr<Transaction> transaction_;
  TableWriter* run_rows_ = nullptr;
  TableWriter* segment_rows_ = nullptr;
  uint64_t next_run_id_ = 0;
  uint64_t unsaved_bytes_ = 0;
  Clock::time_point checkpoint_due_;
};

}  // namespace

MapResult MapFiles(const FileReader::Setting& setting, std::span<const PlannedFile* const> files,
                   Database& database, Monitor& monitor) {
  MapResult result{.readings = std::vector<Reading>(files.size())};
  if (files.empty()) return result;
  uint64_t bytes = 0;
  for (const PlannedFile* file : files) bytes += file->stat.size;
  monitor.Begin(Monitor::Stage::kMapping, bytes);

  Shared shared{setting,
                database,
                monitor,
                FileQueue(setting, files, result.readings),
                result,
                setting.catalog.next_run_id(),
                setting.catalog.next_segment_id()};
  const size_t useful_threads = files.size() + bytes / setting.limits.segment_bytes * 8;
  RunOnThreads(
      std::min(setting.limits.threads, useful_threads), [&] { Worker(shared).Run(); },
      [&] { shared.queue.Cancel(); });
  return result;
}

}  // namespace refold
