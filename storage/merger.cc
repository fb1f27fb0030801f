#include "storage/merger.h"

#include <algorithm>

#include "storage/base/short_number.h"

namespace refold {

Merger::Merger(const RunSet& runs, std::string_view from, std::string_view to)
    : batch_ends_(runs.batch_ends()), to_(to) {
  const auto first = std::ranges::partition_point(
      batch_ends_, [&](const PageInfo* end) { return end->bound <= from; });
  batch_ends_ = {first, batch_ends_.end()};
  const Buffer start(from);
  readers_.reserve(runs.members().size());
  for (const RunSet::Member& member : runs.members()) {
    readers_.emplace_back(*member.run, member.weight, start.view(), runs.swollen_bytes());
  }
}

void Merger::ChooseBatchEnd() {
  const bool is_last = batch_ends_.empty() || batch_ends_.front()->bound >= to_;
  batch_end_ = Buffer(is_last ? to_ : batch_ends_.front()->bound);
  bool lowered = false;
  for (RunReader& reader : readers_) lowered = reader.LowerIfSwollen(batch_end_) || lowered;
  if (lowered) return;
  finished_ = is_last;
  if (!is_last) batch_ends_ = batch_ends_.subspan(1);
}

bool Merger::NextBatch() {
  for (merged_count_ = 0; merged_count_ == 0 && !finished_; MergeBatch()) {
    batch_.Clear();
    ChooseBatchEnd();
    for (size_t i = 0; i < readers_.size(); ++i) {
      // Of many runs, each gives a few entries, and has left the cache since its last turn.
      readers_[std::min(i + 2, readers_.size() - 1)].Prefetch();
      readers_[i].DecodeBelow(batch_end_.view(), batch_);
    }
  }
  return merged_count_ > 0;
}

inline Merger::Range Merger::RangeOf(KeySorter::Place place) {
  const uint32_t* const starts = batch_.slice_starts.data() + place.index;
  return {batch_.entries.data() + starts[0], batch_.entries.data() + starts[1]};
}

void Merger::MergeBatch() {
  const std::span<const KeySorter::Place> places = key_sorter_.Sort(batch_.Close());
  if (merged_.size() < batch_.entry_count) merged_.resize(batch_.capacity);
  Entry** out = merged_.data();
  for (size_t start = 0, end = 0; start < places.size(); start = end) {
    end = EndOfEqual(places, start);
    if (end - start > 1) {
      out = MergeKey(places.subspan(start, end - start), out);
      continue;
    }
    for (Range only = RangeOf(places[start]); only.at < only.end;) *out++ = only.at++;
  }
  merged_count_ = static_cast<size_t>(out - merged_.data());
}

// These return the end of what is left.
Entry** Merger::MergeKey(std::span<const KeySorter::Place> places, Entry** out) {
  if (ranges_.size() < places.size()) ranges_.resize(places.size());
  const std::span<Range> ranges(ranges_.data(), places.size());
  size_t column = kMaxColumns;
  for (size_t i = 0; i < places.size(); ++i) {
    ranges[i] = RangeOf(places[i]);
    column = std::min<size_t>(column, ranges[i].at->column);
  }
  const char* const key = ranges[0].at->key.data();
  while (column < kMaxColumns) {
    Entry** const first = out;
    size_t next_column = kMaxColumns;
    for (Range& range : ranges) {
      Entry* at = range.at;
      for (; at < range.end && at->column == column; ++at) {
        at->key = {key, at->key.size()};
        *out++ = at;
      }
      if (at < range.end) next_column = std::min<size_t>(next_column, at->column);
      range.at = at;
    }
    out = (*first)->is_total() ? MergeTotals({first, out}) : MergeBySubkey({first, out});
    column = next_column;
  }
  return out;
}

inline Entry** Merger::MergeTotals(std::span<Entry*> totals) {
  int64_t count = 0;
  size_t sum_bytes = 0;
  for (const Entry* total : totals) {
    count += total->count;
    sum_bytes += total->payload.size();
  }
  Entry& merged = *totals[0];
  merged.count = count;
  if (sum_bytes > 0) {
    for (const Entry* total : totals) {
      ShortNumber part;
      ReadShortSum(total->payload, part) ? batch_.sum.Add({part.coefficient, part.scale})
                                         : batch_.sum.AddEncoded(total->payload);
    }
    merged.payload = batch_.TakeSum();
  }
  return totals.data() + (count != 0 || !merged.payload.empty() ? 1 : 0);
}

inline Entry** Merger::MergeBySubkey(std::span<Entry*> entries) {
  const auto out_of_order = [](const Entry* a, const Entry* b) {
    return ComparePadded(a->subkey, b->subkey) >= 0;
  };
  if (std::ranges::adjacent_find(entries, out_of_order) == entries.end()) {
    return entries.data() + entries.size();
  }
  unsorted_.assign(entries.begin(), entries.end());
  subkeys_.clear();
  for (const Entry* entry : entries) subkeys_.push_back(entry->subkey);
  const std::span<const KeySorter::Place> places = subkey_sorter_.Sort(subkeys_);
  Entry** out = entries.data();
  for (size_t i = 0; i < places.size();) {
    Entry* const merged = unsorted_[places[i].index];
    for (++i; i < places.size() && places[i].repeats != 0; ++i) {
      merged->count += unsorted_[places[i].index]->count;
    }
    if (merged->count != 0 || merged->is_list()) *out++ = merged;
  }
  return out;
}

}  // namespace refold
