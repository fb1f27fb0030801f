#include "runner/shards/task_workers.h"

#include <algorithm>
#include <deque>
#include <tuple>

#include "runner/shards/dispatcher.h"
#include "runner/shards/map_task.h"
#include "runner/shards/shard_task.h"
#include "storage/base/least_first.h"
#include "storage/base/text.h"
#include "storage/shard.h"

namespace refold {
namespace {

constexpr uint64_t kMostSegmentsPerTask = 256;
// Opening a file costs about as much as mapping this part of a segment.
constexpr uint64_t kFilesPerSegment = 1024;

// About as many tasks as shards, unless they would be tiny or huge. Each reads one input.
std::vector<MapTask> DealOutFiles(std::span<const PlannedFile* const> files, size_t shards,
                                  uint64_t segment_bytes) {
  const auto cost = [&](const PlannedFile* file) {
    return file->stat.size + segment_bytes / kFilesPerSegment;
  };
  uint64_t total = 0;
  for (const PlannedFile* file : files) total += cost(file);
  const uint64_t share =
      std::clamp(total / shards, segment_bytes, segment_bytes * kMostSegmentsPerTask);
  std::vector<MapTask> tasks;
  uint64_t dealt = 0;
  for (const PlannedFile* file : files) {
    if (tasks.empty() || dealt + cost(file) / 2 > share ||
        file->name.input != tasks.back().files.back().name.input) {
      tasks.emplace_back();
      dealt = 0;
    }
    tasks.back().files.push_back(MapTask::Item::Of(*file));
    dealt += cost(file);
  }
  return tasks;
}

// Tasks that met the same text have each mapped it. The files all get the first of those segments,
// as on one machine, and the others are dropped with the commit.
void ShareEqualSegments(MapResult& result) {
  std::map<std::tuple<uint64_t, uint64_t, uint64_t>, SegmentId> first;
  std::map<SegmentId, SegmentId> replacements;
  for (const SegmentRow& segment : result.segments) {
    const auto [equal, is_first] =
        first.try_emplace({segment.context, segment.digest.high, segment.digest.low}, segment.id);
    if (!is_first) replacements[segment.id] = equal->second;
  }
  for (Reading& reading : result.readings) {
    for (SegmentId& id : reading.segments) {
      if (const auto found = replacements.find(id); found != replacements.end()) id = found->second;
    }
  }
}

// What one shard's task found to have changed.
struct ShardChanges {
  ShardChanges(std::unique_ptr<Snapshot> opened, uint64_t generation)
      : shard(std::move(opened)), cursor(*shard, generation) {}

  bool Next() { return cursor.Next(change); }
  std::string_view key() const { return change.key; }

  std::unique_ptr<Snapshot> shard;
  ChangeCursor cursor;
  Change change;
};

class TaskWorkers final : public Workers {
 public:
  TaskWorkers(const Job& job, JobStore& store, const Limits& limits, Cluster* cluster,
              Monitor& monitor)
      : job_(job),
        catalog_(store.catalog()),
        home_(store.database()->folder()),
        shards_(catalog_.head().shards.size()),
        monitor_(monitor),
        dispatcher_(home_, limits, cluster, monitor) {
    AllowAllOpenFiles();
    RemoveShardsExcept(home_, catalog_.head().shards);
  }

  MapResult Map(const FileReader::Setting& setting,
                std::span<const PlannedFile* const> files) override {
    const Round round = NewRound(RoundHeader::Kind::kMap);
    round.Write(Round::kCommon, catalog_.segments().All());
    std::vector<MapTask> tasks = DealOutFiles(files, shards_, setting.limits.segment_bytes);
    // Another job's rows are read at the generation that was listed, which only we hold open.
    std::vector<size_t> of_jobs;
    std::vector<size_t> of_files;
    for (size_t number = 0; number < tasks.size(); ++number) {
      MapTask& task = tasks[number];
      task.first_id = catalog_.segments().next_id() + number;
      task.id_step = tasks.size();
      round.Write(Round::Task(number), task);
      (job_.inputs[task.files.front().name.input].upstream ? of_jobs : of_files).push_back(number);
    }
    const auto run = [&](size_t number, const Limits& limits) {
      RunMapTask(round, number, {job_, setting.sources, limits, setting.leave_open_line}, monitor_);
    };
    dispatcher_.RunHere(of_jobs, run);
    dispatcher_.Run(round, of_files, run);
    return GatherMapped(round, tasks.size());
  }

  ReduceWork Reduce(const ReduceSetting& setting, const Delta& delta, const FileEdits& edits,
                    Head& head) override {
    const std::vector<ShardTaskResult> results =
        UpdateShards({.weights = delta.weights,
                      .order_before = delta.before.sequence(),
                      .order_after = delta.after.sequence(),
                      .generation = head.generation,
                      .from_empty = setting.from_empty,
                      .had_counters = setting.had_counters},
                     edits, head);
    ReduceWork work;
    for (const ShardTaskResult& result : results) {
      work.Add(result.work);
      if (result.feed_is_reset) setting.feed.Reset();
    }
    if (!setting.feed.is_reset()) GatherChanges(results, head.generation, setting.feed);
    return work;
  }

  void KeepSegments(const FileEdits& edits, Head& head) override { UpdateShards({}, edits, head); }

 private:
  Round NewRound(RoundHeader::Kind kind) {
    return dispatcher_.NewRound(RoundHeader::For(kind, job_, home_, shards_));
  }

  MapResult GatherMapped(const Round& round, size_t tasks) {
    MapResult all{.is_stored = false};
    for (size_t number = 0; number < tasks; ++number) {
      auto [mapped, run_files] = round.Read<MapTaskResult>(Round::Result(number));
      for (const SegmentRow& segment : mapped.segments) new_segments_.push_back(segment.id);
      std::ranges::move(mapped.readings, std::back_inserter(all.readings));
      std::ranges::move(mapped.segments, std::back_inserter(all.segments));
      std::ranges::move(run_files, std::back_inserter(run_files_));
      all.failures.merge(mapped.failures);
      all.work.Add(mapped.work);
    }
    ShareEqualSegments(all);
    return all;
  }

  // Those that gain, lose or merge a run.
  std::vector<size_t> TouchedShards(const ShardPlan& plan) const {
    std::vector<SegmentId> segments;
    std::ranges::set_symmetric_difference(new_segments_, plan.dropped,
                                          std::back_inserter(segments));
    for (const auto& [id, weight] : plan.weights) segments.push_back(id);
    ShardMask touched;
    for (const SegmentId id : segments) touched.Add(catalog_.segment(id).shards);
    std::vector<size_t> shards;
    for (size_t shard = 0; shard < shards_; ++shard) {
      if (touched.Has(shard)) shards.push_back(shard);
    }
    return shards;
  }

  std::vector<ShardTaskResult> UpdateShards(ShardPlan plan, const FileEdits& edits, Head& head) {
    plan.run_files = run_files_;
    plan.dropped = catalog_.UnreferencedAfter(edits);
    std::ranges::sort(new_segments_);
    const std::vector<size_t> touched = TouchedShards(plan);
    if (touched.empty()) return {};

    monitor_.Begin(Monitor::Stage::kReducing, 0);
    const Round round = NewRound(RoundHeader::Kind::kShard);
    round.Write(Round::kCommon, plan);
    for (const size_t shard : touched) round.Write(Round::Task(shard), head.shards[shard]);
    try {
      dispatcher_.Run(round, touched, [&](size_t shard, const Limits& limits) {
        RunShardTask(round, shard, job_, limits, monitor_);
      });
    } catch (...) {
      // They may be what has filled the disk.
      RemoveShardsExcept(home_, catalog_.head().shards);
      throw;
    }
    std::vector<ShardTaskResult> results;
    for (const size_t shard : touched) {
      results.push_back(round.Read<ShardTaskResult>(Round::Result(shard)));
      head.shards[shard] = results.back().version;
    }
    return results;
  }

  // Into key order. The feed's limit bounds this work.
  void GatherChanges(const std::vector<ShardTaskResult>& results, uint64_t generation,
                     FeedStage& feed) const {
    std::deque<ShardChanges> shards;
    LeastFirst<ShardChanges> least;
    for (const ShardTaskResult& result : results) {
      if (result.work.keys_changed == 0) continue;
      ShardChanges& changes = shards.emplace_back(OpenShard(home_, result.version), generation);
      if (changes.Next()) least.Add(changes);
    }
    FeedStage::Range out(feed, 0);
    while (!least.empty() && !feed.is_reset()) {
      out.Add(least.front().change);
      least.AdvanceFront([](ShardChanges& changes) { return changes.Next(); });
    }
    out.Close();
  }

  const Job& job_;
  const Catalog& catalog_;
  std::filesystem::path home_;
  size_t shards_;
  Monitor& monitor_;
  Dispatcher dispatcher_;
  std::vector<SegmentId> new_segments_;
  std::vector<std::string> run_files_;
};

}  // namespace

std::unique_ptr<Workers> MakeTaskWorkers(const Job& job, JobStore& store, const Limits& limits,
                                         Cluster* cluster, Monitor& monitor) {
  if (job.reducer.feeding == ReducerTraits::Feeding::kEverything) {
    throw Error(Printable(job.name) +
                    " cannot have shards, since its reducer sees the whole stream; "
                    "set `per_key: true` if it keeps no state across keys, or run with --shards 0",
                Error::Kind::kUsage);
  }
  return std::make_unique<TaskWorkers>(job, store, limits, cluster, monitor);
}

}  // namespace refold
