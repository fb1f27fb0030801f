#include "runner/shards/map_task.h"

#include <deque>
#include <mutex>

#include "runner/input/listing.h"
#include "storage/base/file_checks.h"
#include "storage/base/text.h"
#include "storage/run_file.h"

namespace refold {
namespace {

// A run file for each thread.
class RunFileStore final : public SegmentStore {
 public:
  RunFileStore(const Round& round, const MapTask& task, const Limits& limits)
      : folder_(round.folder()),
        shards_(round.Read<RoundHeader>(Round::kHeader).shards),
        limits_(limits),
        next_id_(task.first_id),
        id_step_(task.id_step) {}

  SegmentId NewSegmentId() override { return std::exchange(next_id_, next_id_ + id_step_); }
  std::unique_ptr<Writer> NewWriter() override { return std::make_unique<FileWriter>(*this); }
  const std::vector<std::string>& paths() const { return paths_; }

 private:
  class FileWriter final : public Writer {
   public:
    explicit FileWriter(RunFileStore& store) : store_(store) {}

    void AddRun(SegmentRow& segment, const std::function<void(PageBuilder&)>& fill) override {
      const Limits& limits = store_.limits_;
      if (!file_) {
        file_.emplace(store_.NewPath(), store_.shards_, limits.merge.page_bytes,
                      limits.group_bytes);
      }
      file_->AddRun(segment, fill);
    }
    void EndSegment(const SegmentRow& /*segment*/) override {}
    void Close() override {
      if (file_) file_->Close();
    }

   private:
    RunFileStore& store_;
    std::optional<RunFileWriter> file_;
  };

  std::string NewPath() {
    const std::lock_guard lock(mutex_);
    return paths_.emplace_back(folder_ / (NewIdentity() + ".runs"));
  }

  std::filesystem::path folder_;
  size_t shards_;
  const Limits& limits_;
  SegmentId next_id_;
  uint64_t id_step_;
  std::mutex mutex_;
  std::vector<std::string> paths_;
};

// Each machine gives a shared file system a device number of its own.
PlannedFile AsSeenHere(MapTask::Item& item, const Source& source, PackedFile& predecessor) {
  PlannedFile file{.name = item.name, .stat = item.stat, .problem = item.problem};
  file.stat.device = source.Stat(item.name.path).value_or(item.stat).device;
  for (FileRow& earlier : item.earlier) {
    if (earlier.stat.device == item.stat.device) earlier.stat.device = file.stat.device;
    predecessor = PackedFile(earlier);
    file.predecessor = &predecessor;
  }
  return file;
}

// Its files would all seem to have moved, and stay pending for ever.
void RefuseUnseenInput(const InputSpec& input) {
  if (input.upstream || StatIfPresent(RootOf(input))) return;
  throw Error("a task cannot see the input " + Printable(input.path.string()) +
              "; mount it at the same path on every machine");
}

}  // namespace

MapTask::Item MapTask::Item::Of(const PlannedFile& file) {
  Item item{file.name, file.stat, file.problem};
  if (file.earlier() != nullptr) item.earlier.push_back(file.earlier()->Unpack());
  return item;
}

void RunMapTask(const Round& round, size_t number, const MapTaskSetting& setting,
                Monitor& monitor) {
  auto task = round.Read<MapTask>(Round::Task(number));
  RefuseUnseenInput(setting.job.inputs.at(task.files.front().name.input));
  Catalog known;
  known.AddSegments(round.Read<std::vector<SegmentRow>>(Round::kCommon));
  std::deque<PackedFile> predecessors;
  std::vector<PlannedFile> planned;
  planned.reserve(task.files.size());
  std::vector<const PlannedFile*> files;
  files.reserve(task.files.size());
  for (MapTask::Item& item : task.files) {
    files.push_back(&planned.emplace_back(
        AsSeenHere(item, *setting.sources[item.name.input], predecessors.emplace_back())));
  }

  RunFileStore store(round, task, setting.limits);
  MapResult mapped =
      MapFiles({setting.job, setting.sources, known, setting.limits, setting.leave_open_line},
               files, store, monitor);
  for (size_t i = 0; i < files.size(); ++i) {
    mapped.readings[i].stat.device = task.files[i].stat.device;
  }
  round.Write(Round::Result(number), MapTaskResult{std::move(mapped), store.paths()});
}

}  // namespace refold
