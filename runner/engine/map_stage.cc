#include "runner/engine/map_stage.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <unordered_map>

#include "storage/base/parallel.h"

namespace refold {
namespace {

struct OpenFile {
  OpenFile(const FileReader::Setting& setting, const PlannedFile& file, Reading& result,
           size_t threads)
      : input(file.name.input), reading(result), reader(setting, file, result, threads) {}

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
      return std::make_shared<OpenFile>(setting_, *files_[index], readings_[index],
                                        setting_.limits.threads / files_.size());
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
  FileReader::Setting setting;
  SegmentStore& store;
  Monitor& monitor;
  MapResult& result;
  std::vector<Reading*> lacking_room;
  std::mutex mutex;
  std::unordered_map<Digest, SegmentId, decltype([](const Digest& digest) { return digest.low; })>
      claimed;

  // Gives the segment its id. False if another thread has the same text in hand.
  bool Claim(SegmentRow& segment) {
    const std::lock_guard lock(mutex);
    const auto [claim, is_first] =
        claimed.try_emplace({segment.digest.high ^ segment.context, segment.digest.low});
    if (is_first) claim->second = store.NewSegmentId();
    segment.id = claim->second;
    return is_first;
  }
};

class Worker {
 public:
  Worker(Shared& shared, FileQueue& queue)
      : shared_(shared),
        queue_(queue),
        mapper_(shared.setting.job, shared.setting.limits, &shared.monitor),
        writer_(shared.store.NewWriter()) {}

  void Run() {
    while (!shared_.monitor.stop) {
      const std::shared_ptr<OpenFile> file = queue_.Take();
      if (!file) break;
      std::optional<Cutter::Cut> cut = CutUntilNew(*file);
      if (file->reader.lacked_room()) {
        const std::lock_guard lock(shared_.mutex);
        shared_.lacking_room.push_back(&file->reading);
      }
      queue_.Release(file, !cut || file->reader.done());
      if (cut) MapSegment(*file, *cut);
    }
    writer_->Close();
    shared_.monitor.CheckStop();
    const std::lock_guard lock(shared_.mutex);
    shared_.result.work.Add(work_);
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
      const bool is_new = !cut->known && shared_.Claim(cut->segment);
      file.reading.segments.push_back(cut->known.value_or(cut->segment.id));
      if (is_new) return cut;
    }
    return {};
  }

  // A segment that is stopped midway fails, so that those before it are still saved.
  std::optional<BadRecord> MapText(OpenFile& file, const SegmentText& text, SegmentRow& segment) {
    try {
      return mapper_.Map(file.input, file.reader.source_file(), file.reader.layout(), text, segment,
                         [&](const auto& fill) { writer_->AddRun(segment, fill); });
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::kInterrupted || !shared_.monitor.stop) throw;
      return BadRecord{SegmentMapper::kNoLine, error.what()};
    }
  }

  void MapSegment(OpenFile& file, Cutter::Cut& cut) {
    SegmentRow& segment = segments_.emplace_back(std::move(cut.segment));
    const std::optional<BadRecord> failure = MapText(file, cut.text, segment);
    if (failure) {
      failures_[segment.id] = *failure;
      file.failed = true;
      // It is stored only so that its runs are collected. Nothing must ever match it.
      segment.context = ~segment.context;
    }
    writer_->EndSegment(segment);
    work_.bytes_mapped += segment.bytes;
    work_.records_mapped += segment.records;
  }

  Shared& shared_;
  FileQueue& queue_;
  SegmentMapper mapper_;
  std::unique_ptr<SegmentStore::Writer> writer_;
  Buffer window_;
  MapWork work_;
  std::vector<SegmentRow> segments_;
  std::map<SegmentId, BadRecord> failures_;
};

size_t LoneRecordRoom(const FileReader::Setting& setting) {
  // The JSON parser keeps four bytes for each token.
  const bool parses_json = std::ranges::any_of(setting.job.inputs, [](const InputSpec& input) {
    return input.format.type == FormatSpec::Type::kJsonl;
  });
  return setting.limits.LoneRecordBytes(parses_json ? 7 : 3);
}

}  // namespace

void MapWork::Add(const MapWork& more) {
  bytes_read += more.bytes_read;
  bytes_mapped += more.bytes_mapped;
  records_mapped += more.records_mapped;
}

uint64_t BytesOf(std::span<const PlannedFile* const> files) {
  uint64_t bytes = 0;
  for (const PlannedFile* file : files) bytes += file->stat.size;
  return bytes;
}

MapResult MapFiles(const FileReader::Setting& setting, std::span<const PlannedFile* const> files,
                   SegmentStore& store, Monitor& monitor) {
  MapResult result{.readings = std::vector<Reading>(files.size())};
  if (files.empty()) return result;
  Shared shared{setting, store, monitor, result};
  const size_t useful_threads = files.size() + BytesOf(files) * 8 / setting.limits.segment_bytes;
  const size_t lone_room = LoneRecordRoom(setting);
  shared.setting.record_room = std::min(setting.limits.SharedRecordBytes(), lone_room);
  FileQueue queue(shared.setting, files, result.readings);
  RunOnThreads(
      std::min(setting.limits.threads, useful_threads), [&] { Worker(shared, queue).Run(); },
      [&] { queue.Cancel(); });

  // Files with huge records are read again by one thread, which has all of the memory.
  shared.setting.record_room = lone_room;
  for (Reading* const reading : std::exchange(shared.lacking_room, {})) {
    *reading = {};
    FileQueue alone(shared.setting,
                    files.subspan(static_cast<size_t>(reading - result.readings.data()), 1),
                    {reading, 1});
    Worker(shared, alone).Run();
  }
  return result;
}

}  // namespace refold
