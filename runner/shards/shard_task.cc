#include "runner/shards/shard_task.h"

#include <algorithm>

#include "storage/run_file.h"
#include "storage/shard.h"

namespace refold {
namespace {

class ShardUpdate {
 public:
  ShardUpdate(const Round& round, size_t shard, const Limits& limits, Monitor& monitor)
      : shard_(shard),
        plan_(round.Read<ShardPlan>(Round::kCommon)),
        draft_(round.Read<RoundHeader>(Round::kHeader).home, shard,
               round.Read<ShardVersion>(Round::Task(shard))),
        limits_(limits),
        monitor_(monitor) {}

  ShardTaskResult Run(const Job& job) {
    ShardTaskResult result;
    Commit([&](const Snapshot& snapshot, Transaction& transaction) {
      StoreNewRuns(transaction);
      DropOldChanges(snapshot, transaction);
    });
    Commit([&](const Snapshot& snapshot, Transaction& transaction) {
      result = Reduce(job, snapshot, transaction);
      DropOldRuns(snapshot, transaction);
    });
    result.version = draft_.Seal();
    return result;
  }

 private:
  void Commit(const std::function<void(const Snapshot&, Transaction&)>& stage) {
    Transaction transaction(*draft_.database(), limits_.logged_commit_bytes);
    stage(Snapshot(draft_.database()), transaction);
    transaction.Commit(/*durable=*/false);
  }

  void StoreNewRuns(Transaction& transaction) {
    ShardVersion& version = draft_.version();
    TableWriter& run_rows = transaction.NewWriter(Family::kRuns);
    std::map<SegmentId, std::vector<StoredRun>> runs;
    std::optional<StoredRun::Builder> run;
    const auto store_page = [&](SegmentId segment, const PageInfo& info, std::string_view page) {
      monitor_.CheckStop();
      if (std::ranges::binary_search(plan_.dropped, segment)) return;
      if (!run) run.emplace(run_rows, version.next_run_id++);
      run->Add(info, page);
      if (info.bound != kEndBound) return;
      version.run_bytes += runs[segment].emplace_back(run->Finish()).stored_bytes();
      run.reset();
    };
    for (const std::string& path : plan_.run_files) ReadRunFile(path, shard_, store_page);
    TableWriter& segment_rows = transaction.NewWriter(Family::kSegments);
    for (const auto& [segment, own] : runs) StageShardRuns(segment_rows, segment, own);
  }

  // The job's feed has them by now.
  static void DropOldChanges(const Snapshot& snapshot, Transaction& transaction) {
    TableWriter& writer = transaction.NewWriter(Family::kChanges);
    Cursor rows = snapshot.Open(Family::kChanges);
    for (rows.Seek(""); rows.valid(); rows.Next()) writer.Delete(rows.key());
  }

  ShardTaskResult Reduce(const Job& job, const Snapshot& snapshot, Transaction& transaction) {
    Delta delta;
    delta.before = PlacementOrder(std::move(plan_.order_before));
    delta.after = PlacementOrder(std::move(plan_.order_after));
    std::vector<WeightedRun> runs;
    for (const auto& [segment, weight] : plan_.weights) {
      for (const StoredRun& run : ReadShardRuns(snapshot, segment)) {
        runs.push_back(run.Weighted(snapshot, weight));
      }
    }
    if (runs.empty()) return {};
    FeedStage feed(transaction, plan_.generation, limits_.feed);
    if (plan_.from_empty) feed.Reset();
    const ReduceSetting setting{.job = job,
                                .snapshot = snapshot,
                                .transaction = transaction,
                                .feed = feed,
                                .scratch = {snapshot.database().folder(), limits_.group_bytes},
                                .from_empty = plan_.from_empty,
                                .had_counters = plan_.had_counters,
                                .check_stop = [&] { monitor_.CheckStop(); }};
    ReduceWork work = MergeAndReduce(setting, std::move(runs), delta, limits_, monitor_);
    return {.work = std::move(work), .feed_is_reset = feed.is_reset()};
  }

  void DropOldRuns(const Snapshot& snapshot, Transaction& transaction) {
    TableWriter& segment_rows = transaction.NewWriter(Family::kSegments);
    std::vector<StoredRun> runs;
    for (const SegmentId segment : plan_.dropped) {
      const std::vector<StoredRun> own = ReadShardRuns(snapshot, segment);
      if (!own.empty()) segment_rows.Delete(NumericKey(segment));
      runs.insert(runs.end(), own.begin(), own.end());
    }
    draft_.version().run_bytes -= DeleteRuns(std::move(runs), transaction);
  }

  size_t shard_;
  ShardPlan plan_;
  ShardDraft draft_;
  const Limits& limits_;
  Monitor& monitor_;
};

}  // namespace

void RunShardTask(const Round& round, size_t shard, const Job& job, const Limits& limits,
                  Monitor& monitor) {
  round.Write(Round::Result(shard), ShardUpdate(round, shard, limits, monitor).Run(job));
}

}  // namespace refold
