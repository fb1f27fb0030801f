#include "storage/merger.h"

#include <algorithm>

namespace refold {

Merger::Merger(const RunSet& runs, std::string_view from, std::string_view to)
    : batch_ends_(runs.batch_ends()), to_(to), sums_(kMaxColumns) {
  const auto first = std::ranges::partition_point(
      batch_ends_, [&](const PageInfo* end) { return end->bound <= from; });
  batch_ends_ = {first, batch_ends_.end()};
  const Buffer start(from);
  for (const RunSet::Member& member : runs.members()) {
    Source& source = sources_.emplace_back(Source{member, member.run->PageAt(from)});
    source.has_entry = NextPage(source);
    for (BoundCheck check(start.view()); source.has_entry && check.IsBelow(source.cursor);) {
      source.has_entry = source.cursor.Next() || NextPage(source);
    }
  }
}

bool Merger::NextPage(Source& source) {
  if (source.next_page == source.member.run->pages().size()) return false;
  if (!source.page.empty()) {
    used_pages_.emplace_back().swap(source.page);
    if (!spare_pages_.empty()) {
      source.page.swap(spare_pages_.back());
      spare_pages_.pop_back();
    }
  }
  source.cursor.Open(source.member.run->ReadPage(source.next_page++, source.page));
  return source.cursor.Next();
}

void Merger::Decode(Source& source) {
  const Entry& entry = source.cursor.entry();
  const int64_t weight = source.member.weight;
  const size_t first_cell = cells_.size();
  for (BoundCheck check(batch_end_.view()); source.has_entry && check.IsBelow(source.cursor);) {
    if (source.cursor.starts_key() || cells_.size() == first_cell) {
      Slice& slice = slices_.emplace_back();
      slice.key_offset = static_cast<uint32_t>(key_bytes_.size());
      slice.first_cell = static_cast<uint32_t>(cells_.size());
      key_bytes_.SetEnd(CopyPadded(key_bytes_.Reserve(entry.key.size()), entry.key));
    }
    cells_.emplace_back() = {entry.subkey.data(),
                             entry.payload.data(),
                             entry.count * weight,
                             static_cast<int32_t>(weight),
                             static_cast<uint32_t>(entry.subkey.size()),
                             static_cast<uint32_t>(entry.payload.size()),
                             entry.column};
    source.has_entry = source.cursor.Next() || NextPage(source);
  }
}

bool Merger::NextBatch() {
  if (finished_) return false;
  finished_ = batch_ends_.empty() || batch_ends_.front()->bound >= to_;
  batch_end_.Clear();
  batch_end_.Append(finished_ ? to_ : batch_ends_.front()->bound);
  if (!finished_) batch_ends_ = batch_ends_.subspan(1);

  std::ranges::move(used_pages_, std::back_inserter(spare_pages_));
  used_pages_.clear();
  key_bytes_.Clear();
  slices_.clear();
  cells_.clear();
  for (Source& source : sources_) Decode(source);

  keys_.resize(slices_.size());
  slices_.push_back(
      {static_cast<uint32_t>(key_bytes_.size()), static_cast<uint32_t>(cells_.size())});
  for (size_t i = 0; i < keys_.size(); ++i) {
    keys_[i] = {key_bytes_.data() + slices_[i].key_offset,
                slices_[i + 1].key_offset - slices_[i].key_offset};
  }
  unread_ = key_sorter_.Sort(keys_);
  return true;
}

bool Merger::NextKey() {
  merged_count_ = 0;
  while (merged_count_ == 0 && !unread_.empty()) {
    size_t count = 1;
    while (count < unread_.size() && unread_[count].repeats != 0) ++count;
    // Sorted order jumps about among the runs.
    constexpr size_t kAhead = 8;
    if (unread_.size() > 2 * kAhead) {
      __builtin_prefetch(&slices_[unread_[2 * kAhead].index]);
      __builtin_prefetch(&keys_[unread_[2 * kAhead].index]);
      const Slice& soon = slices_[unread_[kAhead].index];
      __builtin_prefetch(&cells_[soon.first_cell].weight);
      __builtin_prefetch(key_bytes_.data() + soon.key_offset);
    }
    MergeSlices(unread_.first(count));
    unread_ = unread_.subspan(count);
  }
  return merged_count_ > 0;
}

inline void Merger::Put(const Cell& cell, int64_t count) {
  if (merged_count_ == merged_.size()) [[unlikely]] {
    merged_.emplace_back();
  }
  Entry& entry = merged_[merged_count_];
  entry.key = key_;
  entry.subkey = {cell.subkey, cell.subkey_size};
  entry.payload = {cell.payload, cell.payload_size};
  entry.count = count;
  entry.column = cell.column;
  if (count != 0 || cell.payload_size != 0) ++merged_count_;
}

void Merger::MergeSlices(std::span<const KeySorter::Place> places) {
  const auto range_of = [&](KeySorter::Place place) {
    return CellRange{cells_.data() + slices_[place.index].first_cell,
                     cells_.data() + slices_[place.index + 1].first_cell};
  };
  key_ = keys_[places[0].index];
  if (CellRange only = range_of(places[0]); places.size() == 1 && only.at->weight == 1) {
    for (; only.at < only.end; ++only.at) Put(*only.at, only.at->count);
    return;
  }
  ranges_.resize(places.size());
  const Cell* lowest = range_of(places[0]).at;
  for (size_t i = 0; i < places.size(); ++i) {
    ranges_[i] = range_of(places[i]);
    if (ranges_[i].at->column < lowest->column) lowest = ranges_[i].at;
  }
  while (lowest != nullptr) {
    const uint8_t column = lowest->column;
    const bool is_total = lowest->subkey_size == 0;
    lowest = nullptr;
    column_cells_.clear();
    for (CellRange& range : ranges_) {
      for (; range.at < range.end && range.at->column == column; ++range.at) {
        column_cells_.push_back(range.at);
      }
      if (range.at < range.end && (lowest == nullptr || range.at->column < lowest->column)) {
        lowest = range.at;
      }
    }
    is_total ? MergeTotals(column) : MergeBySubkey();
  }
}

void Merger::MergeTotals(uint8_t column) {
  int64_t count = 0;
  bool has_sum = false;
  for (const Cell* cell : column_cells_) {
    count += cell->count;
    if (cell->payload_size == 0) continue;
    sum_.AddEncoded({cell->payload, cell->payload_size}, cell->weight);
    has_sum = true;
  }
  Cell total = *column_cells_[0];
  if (has_sum) {
    Buffer& encoded = sums_[column];
    encoded.Clear();
    sum_.Encode(encoded);
    sum_.Clear();
    total.payload = encoded.data();
    total.payload_size = static_cast<uint32_t>(encoded.size());
  }
  Put(total, count);
}

void Merger::MergeBySubkey() {
  subkeys_.clear();
  bool ascending = true;
  for (const Cell* cell : column_cells_) {
    const std::string_view subkey(cell->subkey, cell->subkey_size);
    ascending = ascending && (subkeys_.empty() || ComparePadded(subkeys_.back(), subkey) < 0);
    subkeys_.emplace_back(cell->subkey, cell->subkey_size);
  }
  if (ascending) {
    for (const Cell* cell : column_cells_) Put(*cell, cell->count);
    return;
  }
  const std::span<const KeySorter::Place> places = subkey_sorter_.Sort(subkeys_);
  for (size_t i = 0; i < places.size();) {
    const Cell& cell = *column_cells_[places[i].index];
    int64_t count = cell.count;
    for (++i; i < places.size() && places[i].repeats != 0; ++i) {
      count += column_cells_[places[i].index]->count;
    }
    Put(cell, count);
  }
}

}  // namespace refold
