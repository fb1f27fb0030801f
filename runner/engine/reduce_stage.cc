#include "runner/engine/reduce_stage.h"

#include "storage/base/parallel.h"
#include "storage/merger.h"
#include "storage/shuffle_editor.h"

namespace refold {
namespace {

// More ranges than threads, since they take unequal times.
constexpr size_t kRangesPerThread = 4;
// Each range writes files of its own. Those of a change this small lie over the stored ones, where
// many would have to be compacted at once.
constexpr uint64_t kStoredBytesPerPatchingByte = 8;
// An entry of some 15 bytes for every few pages.
constexpr uint64_t kStoredBytesPerDenseByte = 400;

[[noreturn]] void ThrowMissingEntry() { ThrowDamaged("the shuffle lacks an entry that a run has"); }

// Applies the changes in one range to the shuffle, and shows the reducer each key before and after.
class RangeUpdate {
 public:
  RangeUpdate(const ReduceSetting& setting, const Delta& delta, const Limits& limits,
              uint64_t range, std::string end, bool dense)
      : pages_(setting.transaction.NewWriter(Family::kShuffle)),
        editor_(setting.snapshot, pages_, std::move(end), limits.page_bytes, dense),
        reducer_(setting, range),
        before_(setting.job.reducer.columns.size(), delta.before, setting.scratch,
                !reducer_.reads_before()),
        after_(setting.job.reducer.columns.size(), delta.after, setting.scratch,
               !reducer_.reads_after()) {}

  void ApplyBatch(std::span<const Entry* const> changes) {
    if (changes.front()->key == key_) MoveKey(changes.front()->key);
    for (; !changes.empty() && !editor_.is_past_stored(); changes = changes.subspan(1)) {
      TurnTo(changes.front()->key);
      Apply(*changes.front());
    }
    if (!changes.empty()) Append(changes);
    // The last key may go on, and must outlast the batch.
    kept_key_ = Buffer(key_);
    MoveKey(kept_key_.view());
  }

  ReduceWork Finish() {
    EndKey();
    editor_.Finish();
    pages_.Close();
    return reducer_.Finish();
  }

 private:
  // The same key, at another address.
  void MoveKey(std::string_view key) {
    key_ = key;
    editor_.set_key(key);
    before_.set_key(key);
    after_.set_key(key);
  }

  // Entries beyond all that are stored, as those of a first run are.
  void Append(std::span<const Entry* const> entries) {
    uint64_t new_keys = 0;
    const char* key = key_.data();
    for (const Entry* entry : entries) {
      if (entry->count <= 0) ThrowMissingEntry();
      new_keys += std::exchange(key, entry->key.data()) != entry->key.data() ? 1 : 0;
    }
    editor_.Append(entries);
    if (reducer_.only_counts_keys()) {
      TurnTo(entries.back()->key);
      reducer_.CountNewKeys(std::max<uint64_t>(new_keys, 1) - 1);
      return;
    }
    for (const Entry* entry : entries) {
      TurnTo(entry->key);
      after_.Add(*entry);
    }
  }

  void TurnTo(std::string_view key) {
    if (key.data() == key_.data()) return;
    EndKey();
    key_ = key;
    editor_.SeekKey(key);
    if (!before_.empty()) before_.Begin(key);
    before_.set_key(key);
    after_.Begin(key);
  }

  void Keep(const Entry& stored) {
    before_.Add(stored);
    after_.Add(stored);
    editor_.Keep();
  }

  void Insert(const Entry& entry) {
    if (entry.count <= 0) ThrowMissingEntry();
    after_.Add(entry);
    editor_.Insert(entry);
  }

  void Apply(const Entry& change) {
    const Entry* stored = editor_.Peek(&change);
    for (; stored != nullptr && CompareWithinKey(*stored, change) < 0;
         stored = editor_.Peek(&change)) {
      Keep(*stored);
    }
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
    if (sum.count < 0) ThrowMissingEntry();
    if (sum.count == 0) {
      sum.payload = {};
    } else {
      after_.Add(sum);
    }
    editor_.Replace(sum);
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
  std::string_view key_;
  Buffer kept_key_;
  Buffer payload_;
};

}  // namespace

ReduceWork MergeAndReduce(const ReduceSetting& setting, std::vector<WeightedRun> runs,
                          const Delta& delta, const Limits& limits, Monitor& monitor) {
  const uint64_t bytes = BytesOf(runs);
  MergeLimits merge = limits.merge;
  merge.scratch = setting.scratch;
  merge.check_stop = [&] { monitor.CheckStop(); };
  const RunSet run_set(std::move(runs), merge);

  const uint64_t stored = setting.snapshot.database().UsageOf(Family::kShuffle).bytes;
  const bool dense = bytes * kStoredBytesPerDenseByte > stored;
  const bool one_each = limits.threads == 1 || bytes * kStoredBytesPerPatchingByte < stored;
  const std::vector<std::string> ends = AlignToPages(
      setting.snapshot,
      run_set.Splitters(limits.threads * (one_each ? 1 : kRangesPerThread), limits.threads));
  std::vector<ReduceWork> work(ends.size());
  ParallelFor(limits.threads, ends.size(), [&](size_t range) {
    RangeUpdate update(setting, delta, limits, range, ends[range], dense);
    for (Merger merger(run_set, range == 0 ? "" : ends[range - 1], ends[range]);
         merger.NextBatch();) {
      monitor.CheckStop();
      update.ApplyBatch(merger.entries());
      monitor.done_bytes += bytes / (run_set.batch_ends().size() + ends.size());
    }
    work[range] = update.Finish();
  });
  ReduceWork total;
  for (const ReduceWork& part : work) total.Add(part);
  return total;
}

}  // namespace refold
