#include "runner/engine/reduce_stage.h"

#include "storage/base/parallel.h"
#include "storage/merger.h"
#include "storage/shuffle_editor.h"

namespace refold {
namespace {

// More ranges than threads, since they take unequal times.
constexpr size_t kRangesPerThread = 4;

// Applies the changes in one range to the shuffle, and shows the reducer each key before and after.
class RangeUpdate {
 public:
  RangeUpdate(const ReduceSetting& setting, const Delta& delta, const Limits& limits,
              uint64_t range, std::string end)
      : pages_(setting.transaction.NewWriter(Family::kShuffle)),
        editor_(setting.snapshot, pages_, std::move(end), limits.page_bytes),
        reducer_(setting, range),
        before_(setting.job.reducer.columns.size(), delta.before, setting.scratch,
                !reducer_.reads_before()),
        after_(setting.job.reducer.columns.size(), delta.after, setting.scratch,
               !reducer_.reads_after()) {}

  void ApplyBatch(Merger& merger) {
    for (bool first = true; merger.NextKey(); first = false) {
      const std::string_view key = merger.entries()[0].key;
      if (!first || key != key_.view()) {
        EndKey();
        BeginKey(key);
      }
      for (const Entry& change : merger.entries()) Apply(change);
    }
  }

  ReduceWork Finish() {
    EndKey();
    editor_.Finish();
    pages_.Close();
    return reducer_.Finish();
  }

 private:
  void BeginKey(std::string_view key) {
    key_.Clear();
    key_.SetEnd(CopyPadded(key_.Reserve(key.size()), key));
    editor_.SeekKey(key_.view());
    before_.Begin(key_.view());
    after_.Begin(key_.view());
  }

  void Keep(const Entry& stored) {
    before_.Add(stored);
    after_.Add(stored);
    editor_.Keep();
  }

  void Insert(const Entry& entry) {
    if (entry.count <= 0) ThrowDamaged("the shuffle lacks an entry that a run has");
    after_.Add(entry);
    editor_.Insert(entry);
  }

  void Apply(const Entry& change) {
    const Entry* stored = editor_.Peek(&change);
    for (; stored != nullptr && CompareWithinKey(*stored, change) < 0;
         stored = editor_.Peek(&change))
      Keep(*stored);
    if (stored == nullptr) return Insert(change);
    if (change.is_list() && change.count == 0) return Keep(*stored);

    before_.Add(*stored);
    Entry sum = change;
    sum.count += stored->count;
    if (change.is_total() && !stored->payload.empty()) {
      Sum total;
      total.AddEncoded(stored->payload);
      total.AddEncoded(change.payload);
      payload_.Clear();
      total.Encode(payload_);
      sum.payload = payload_.view();
    }
    editor_.Drop();
    if (sum.count != 0) Insert(sum);
  }

  void EndKey() {
    if (key_.empty()) return;
    while (const Entry* stored = editor_.Peek(nullptr)) Keep(*stored);
    before_.End();
    after_.End();
    reducer_.Reduce(before_, after_);
  }

  TableWriter& pages_;
  ShuffleEditor editor_;
  KeyReducer reducer_;
  GroupBuffer before_;
  GroupBuffer after_;
  Buffer key_;
  Buffer payload_;
};

}  // namespace

ReduceWork MergeAndReduce(const ReduceSetting& setting, const Catalog& catalog, const Delta& delta,
                          const Limits& limits, Monitor& monitor) {
  std::vector<WeightedRun> runs;
  uint64_t bytes = 0;
  for (const auto& [id, weight] : delta.weights) {
    for (const StoredRun& run : catalog.segment(id).runs) {
      runs.push_back(run.Weighted(setting.snapshot, weight));
      bytes += run.size.bytes;
    }
  }
  monitor.Begin(Monitor::Stage::kReducing, bytes);
  MergeLimits merge = limits.merge;
  merge.scratch = setting.scratch;
  merge.check_stop = [&] { monitor.CheckStop(); };
  const RunSet run_set(std::move(runs), merge);

  const size_t ranges = limits.threads == 1 ? 1 : limits.threads * kRangesPerThread;
  const std::vector<std::string> ends = AlignToPages(setting.snapshot, run_set.Splitters(ranges));
  std::vector<ReduceWork> work(ends.size());
  ParallelFor(limits.threads, ends.size(), [&](size_t range) {
    RangeUpdate update(setting, delta, limits, range, ends[range]);
    for (Merger merger(run_set, range == 0 ? "" : ends[range - 1], ends[range]);
         merger.NextBatch();) {
      monitor.CheckStop();
      update.ApplyBatch(merger);
      monitor.done_bytes += bytes / (run_set.batch_ends().size() + ends.size());
    }
    work[range] = update.Finish();
  });
  ReduceWork total;
  for (const ReduceWork& part : work) total.Add(part);
  return total;
}

}  // namespace refold
