#include "runner/engine/workers.h"

#include "runner/engine/whole_stream.h"
#include "storage/shard.h"

namespace refold {
namespace {

class ThreadWorkers final : public Workers {
 public:
  ThreadWorkers(JobStore& store, const Limits& limits, Monitor& monitor)
      : database_(*store.database()),
        catalog_(store.catalog()),
        limits_(limits),
        monitor_(monitor) {}

  MapResult Map(const FileReader::Setting& setting,
                std::span<const PlannedFile* const> files) override {
    return MapFiles(setting, files, *MakeCheckpointStore(database_, catalog_, limits_), monitor_);
  }

  ReduceWork Reduce(const ReduceSetting& setting, const Delta& delta, const FileEdits& /*edits*/,
                    Head& /*head*/) override {
    std::vector<WeightedRun> runs = RunsOf(setting, delta);
    monitor_.Begin(Monitor::Stage::kReducing, BytesOf(runs));
    ReduceWork work = MergeAndReduce(setting, std::move(runs), delta, limits_, monitor_);
    if (setting.job.reducer.feeding == ReducerTraits::Feeding::kEverything &&
        work.keys_reduced > 0) {
      work = ReduceWholeStream(setting, catalog_, delta, limits_);
    }
    return work;
  }

  // They were stored as they were mapped.
  void KeepSegments(const FileEdits& /*edits*/, Head& /*head*/) override {}

 private:
  // Those of very many files are condensed as they come, so that they are never all in memory.
  std::vector<WeightedRun> RunsOf(const ReduceSetting& setting, const Delta& delta) const {
    MergeLimits merge = limits_.merge;
    merge.scratch = setting.scratch;
    merge.check_stop = setting.check_stop;
    monitor_.Begin(Monitor::Stage::kReducing, 0);
    std::vector<WeightedRun> runs;
    for (const auto& [id, weight] : delta.weights) {
      for (const StoredRun& run : catalog_.segment(id).runs) {
        runs.push_back(run.Weighted(setting.snapshot, weight));
      }
      if (runs.size() < merge.fan_in + 2 * limits_.files_at_once) continue;
      AllowAllOpenFiles();
      Condense(runs, merge);
    }
    return runs;
  }

  Database& database_;
  const Catalog& catalog_;
  const Limits& limits_;
  Monitor& monitor_;
};

}  // namespace

std::unique_ptr<Workers> MakeThreadWorkers(JobStore& store, const Limits& limits,
                                           Monitor& monitor) {
  return std::make_unique<ThreadWorkers>(store, limits, monitor);
}

}  // namespace refold
