#pragma once

#include <memory>
#include <optional>

#include "runner/engine/group_buffer.h"
#include "runner/engine/key_batch.h"
#include "runner/spec/job.h"
#include "storage/base/capture.h"
#include "storage/feed.h"
#include "storage/results.h"

namespace refold {

struct ReduceWork {
  uint64_t keys_reduced = 0;
  uint64_t keys_changed = 0;
  int64_t keys_gained = 0;
  Counters counters;       // the change in them
  bool reordered = false;  // the output may differ even if no key does

  void Add(const ReduceWork& more);
  static void Fields(auto& self, auto&& visit) {
    visit(self.keys_reduced, self.keys_changed, self.keys_gained, self.counters, self.reordered);
  }
};

// What all threads of the reduce stage share.
struct ReduceSetting {
  const Job& job;
  const Snapshot& snapshot;
  Transaction& transaction;
  FeedStage& feed;
  Scratch scratch;
  // There are no old rows to compare with.
  bool from_empty;
  bool had_counters;
  std::function<void()> check_stop = [] {};
};

// Turns each touched key of one range into its new rows, its entry in the feed, and counts.
class KeyReducer final : private ReduceCounters {
 public:
  KeyReducer(const ReduceSetting& setting, uint64_t range);

  // Whether Reduce looks at more of its groups than their totals.
  bool reads_before() const { return !setting_.from_empty && (!results_ || has_lists_); }
  bool reads_after() const { return !setting_.from_empty || results_.has_value(); }

  // Keys come in ascending order.
  void Reduce(const GroupBuffer& before, const GroupBuffer& after) {
    if (reads_after()) return Compare(before, after);
    // Rows that are not stored need not be made until they are read.
    if (reducer_->HasRows(after)) return CountNewKeys(1);
    ++work_.keys_reduced;
  }
  // Whether this can stand in for Reduce.
  bool only_counts_keys() const {
    return !reads_after() && setting_.job.reducer.every_key_has_rows;
  }
  void CountNewKeys(uint64_t keys) {
    work_.keys_reduced += keys;
    work_.keys_changed += keys;
    work_.keys_gained += static_cast<int64_t>(keys);
  }
  // In place of Reduce, where rows are stored: what is written between these replaces the key's.
  RowWriter& BeginRows(std::string_view key);
  void EndRows(std::string_view key);
  ReduceWork Finish();

 private:
  void Count(std::string_view counter, int64_t amount) override;
  void Compare(const GroupBuffer& before, const GroupBuffer& after);
  void MakeRows(const GroupBuffer& group, Capture& capture);
  void Record(std::string_view key);

  const ReduceSetting& setting_;
  bool has_lists_;
  std::unique_ptr<Reducer> reducer_;
  std::optional<KeyBatch> batch_;
  TableWriter* result_rows_ = nullptr;
  std::optional<ResultEditor> results_;
  FeedStage::Range feed_;
  Capture old_rows_;
  Capture new_rows_;
  Capture* capture_ = nullptr;
  RowWriter rows_;
  Counters key_counters_;
  ReduceWork work_;
};

}  // namespace refold
