#include "runner/engine/key_reducer.h"

namespace refold {
namespace {

bool SameSum(const Sum& a, const Sum& b) { return a.ToString() == b.ToString(); }

bool SameList(const Group& a, const Group& b, size_t column) {
  ListCursor left(a, column);
  ListCursor right(b, column);
  for (std::string_view left_value, right_value;;) {
    const bool more = left.Next(left_value);
    if (more != right.Next(right_value)) return false;
    if (!more) return true;
    if (left_value != right_value) return false;
  }
}

// When a segment is mapped again, its list entries change their name even if not their values.
bool SameValues(const std::vector<Column>& columns, const Group& a, const Group& b) {
  for (size_t i = 0; i < columns.size(); ++i) {
    const bool same = columns[i].kind == Column::Kind::kList
                          ? SameList(a, b, i)
                          : columns[i].kind == Column::Kind::kTotal && a[i].count == b[i].count &&
                                SameSum(a[i].sum, b[i].sum);
    if (!same) return false;
  }
  return true;
}

}  // namespace

void ReduceWork::Add(const ReduceWork& more) {
  keys_reduced += more.keys_reduced;
  keys_changed += more.keys_changed;
  keys_gained += more.keys_gained;
  AddCounters(counters, more.counters);
  reordered = reordered || more.reordered;
}

KeyReducer::KeyReducer(const ReduceSetting& setting, uint64_t range)
    : setting_(setting),
      has_lists_(HasLists(setting.job.reducer)),
      reducer_(setting.job.new_reducer()),
      feed_(setting.feed, range),
      old_rows_(setting.scratch.memory_bytes),
      new_rows_(setting.scratch.memory_bytes),
      rows_([this](std::string_view packed) {
        capture_->Add(packed);
        if (results_) results_->AddRows(packed);
      }) {
  if (!setting.job.reducer.store_rows) return;
  result_rows_ = &setting.transaction.NewWriter(Family::kResults);
  results_.emplace(setting.snapshot, *result_rows_);
  if (setting.job.reducer.feeding != ReducerTraits::Feeding::kChangedKeys) return;
  batch_.emplace(dynamic_cast<StreamReducer&>(*reducer_), setting.scratch);
}

void KeyReducer::Count(std::string_view counter, int64_t amount) {
  AddCounters(key_counters_, {{std::string(counter), amount}});
}

void KeyReducer::MakeRows(const GroupBuffer& group, Capture& capture) {
  if (group.empty()) return;
  capture_ = &capture;
  reducer_->Reduce(group, rows_, *this);
  rows_.Flush();
}

void KeyReducer::Compare(const GroupBuffer& before, const GroupBuffer& after) {
  if (has_lists_ && !before.empty() && SameValues(setting_.job.reducer.columns, before, after)) {
    return;
  }
  ++work_.keys_reduced;
  if (!results_) {
    old_rows_.Clear();
    new_rows_.Clear();
    MakeRows(before, old_rows_);
    MakeRows(after, new_rows_);
    Record(after.key());
  } else if (batch_) {
    batch_->Add(after.key(), setting_.had_counters && !before.empty() ? &before : nullptr,
                after.empty() ? nullptr : &after);
  } else if (setting_.job.reducer.feeding == ReducerTraits::Feeding::kOneKey) {
    BeginRows(after.key());
    MakeRows(after, new_rows_);
    EndRows(after.key());
  }
}

RowWriter& KeyReducer::BeginRows(std::string_view key) {
  old_rows_.Clear();
  new_rows_.Clear();
  key_counters_.clear();
  AddCounters(work_.counters,
              results_->Begin(key, [&](std::string_view packed) { old_rows_.Add(packed); }), -1);
  capture_ = &new_rows_;
  return rows_;
}

void KeyReducer::EndRows(std::string_view key) {
  rows_.Flush();
  results_->End(key_counters_);
  AddCounters(work_.counters, key_counters_);
  Record(key);
}

void KeyReducer::Record(std::string_view key) {
  if (old_rows_ == new_rows_) return;
  ++work_.keys_changed;
  work_.keys_gained += static_cast<int>(old_rows_.empty()) - static_cast<int>(new_rows_.empty());
  if (!old_rows_.is_whole() || !new_rows_.is_whole()) setting_.feed.Reset();
  if (!setting_.feed.is_reset()) feed_.Add({key, old_rows_.view(), new_rows_.view()});
}

ReduceWork KeyReducer::Finish() {
  if (batch_) {
    const Counters counters = batch_->Answer(
        setting_.check_stop, [this](std::string_view key) -> RowWriter& { return BeginRows(key); },
        [this](std::string_view key) { EndRows(key); });
    AddCounters(work_.counters, counters);
  }
  feed_.Close();
  if (result_rows_ != nullptr) result_rows_->Close();
  return work_;
}

}  // namespace refold
