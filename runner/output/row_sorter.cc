#include "runner/output/row_sorter.h"

#include "storage/base/printed_number.h"
#include "storage/merger.h"

namespace refold {
namespace {

constexpr size_t kBytesPerRow = 64;
// With a limit, sorting this many rows early gives a cutoff that turns most others away.
constexpr size_t kRowsForCutoff = 4096;

}  // namespace

RowSorter::RowSorter(std::vector<OutputSpec::SortKey> by, std::optional<uint64_t> limit,
                     const Limits& limits, Scratch scratch)
    : by_(std::move(by)),
      limit_(limit.value_or(UINT64_MAX)),
      merge_(limits.merge),
      memory_bytes_(limits.sort_bytes),
      cutoff_(kEndBound) {
  merge_.scratch = std::move(scratch);
}

void RowSorter::Add(std::span<const Value> cells, std::string_view packed) {
  const size_t offset = bytes_.size();
  for (const OutputSpec::SortKey& by : by_) {
    const size_t start = bytes_.size();
    const Value cell = by.column < cells.size() ? cells[by.column] : Value();
    if (cell.is_null()) {
      bytes_.Append(kNullTag);
    } else {
      cell.is_number() ? AppendSortableNumber(bytes_, cell.text)
                       : AppendTextPart(bytes_, cell.text);
    }
    if (by.descending) InvertFrom(bytes_, start);
  }
  AppendNumberPart(bytes_, {added_++, 0});
  if (bytes_.view().substr(offset) >= cutoff_) return bytes_.Truncate(offset);
  rows_.push_back({offset, static_cast<uint32_t>(bytes_.size() - offset), packed.size()});
  bytes_.Append(packed);
  if (bytes_.size() + rows_.size() * kBytesPerRow >= memory_bytes_ ||
      (rows_.size() >= kRowsForCutoff && rows_.size() / 2 >= limit_)) {
    EndRun();
  }
}

void RowSorter::EndRun() {
  std::vector<std::string_view> keys;
  keys.reserve(rows_.size());
  for (const Row& row : rows_) keys.push_back(bytes_.view().substr(row.offset, row.key_size));
  std::span<const KeySorter::Place> places = sorter_.Sort(keys);
  if (places.size() > limit_) {
    cutoff_ = keys[places[limit_].index];
    places = places.first(limit_);
  }
  runs_.push_back(BuildScratchRun(
      {merge_.scratch.folder, merge_.page_bytes * 8}, merge_.page_bytes, [&](PageBuilder& pages) {
        for (const KeySorter::Place place : places) {
          const Row& row = rows_[place.index];
          pages.Add({.key = keys[place.index],
                     .payload = bytes_.view().substr(row.offset + row.key_size, row.row_size)});
        }
      }));
  bytes_.Clear();
  rows_.clear();
}

void RowSorter::Finish(const std::function<bool(std::string_view)>& sink) {
  EndRun();
  const RunSet runs(std::move(runs_), merge_);
  for (Merger merger(runs, "", kEndBound); merger.NextBatch();) {
    for (const Entry* row : merger.entries()) {
      if (!sink(row->payload)) return;
    }
  }
}

}  // namespace refold
