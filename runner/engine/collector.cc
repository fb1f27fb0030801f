#include "runner/engine/collector.h"

#include <algorithm>

#include "refold/error.h"

namespace refold {

Collector::Collector(const std::vector<Column>& columns) : definitions_(columns) {
  if (columns.empty() || columns.size() > kMaxColumns) {
    throw Error("a reducer needs 1 to " + std::to_string(kMaxColumns) + " columns",
                Error::Kind::kUsage);
  }
  columns_.reserve(columns.size());
  for (const Column& column : columns) {
    columns_.emplace_back(column, static_cast<uint8_t>(columns_.size()));
  }
}

bool Collector::CountsEveryEmit(size_t column) const {
  const Column& definition = definitions_[column];
  return definition.takes == Column::Takes::kNothing && !definition.reader &&
         definition.only_input.value_or(input_) == input_;
}

void Collector::Reset(size_t input, size_t text_bytes) {
  input_ = input;
  emits_ = 0;
  const bool combine =
      keys_repeat_ || !std::ranges::all_of(columns_, &ColumnStore::works_uncombined);
  keys_.Reset(combine, std::min(distinct_keys_, text_bytes / 8));
  staged_columns_.clear();
  for (size_t i = 0; i < columns_.size(); ++i) {
    columns_[i].Clear();
    if (definitions_[i].only_input.value_or(input) == input && !CountsEveryEmit(i)) {
      staged_columns_.push_back(i);
    }
  }
}

void Collector::KeepStaged(size_t emits) {
  keys_.KeepStaged(emits);
  for (ColumnStore& column : columns_) column.KeepStaged(static_cast<uint32_t>(emits));
}

void Collector::File() {
  const std::span<const uint32_t> ids = keys_.Resolve();
  emits_ += ids.size();
  using Counting = ColumnStore::Counting;
  const Counting every_emit = keys_.combines() ? Counting::kEmits : Counting::kIds;
  for (size_t i = 0; i < columns_.size(); ++i) {
    columns_[i].File(ids, keys_.size(), CountsEveryEmit(i) ? every_emit : Counting::kStaged);
  }
}

size_t Collector::memory_bytes() const {
  constexpr size_t kSortingBytesPerKey = 32;
  size_t bytes = keys_.memory_bytes() + keys_.size() * kSortingBytesPerKey;
  for (const ColumnStore& column : columns_) bytes += column.memory_bytes();
  return bytes;
}

void Collector::Write(const ColumnStore::Output& out) {
  views_.resize(keys_.size());
  for (size_t id = 0; id < views_.size(); ++id) views_[id] = keys_.key(id);
  const std::span<const KeySorter::Place> places = sorter_.Sort(views_);

  if (std::ranges::any_of(columns_, &ColumnStore::has_items)) {
    rank_of_.resize(places.size());
    uint32_t ranks = 0;
    for (const KeySorter::Place place : places) {
      ranks += 1U - place.repeats;
      rank_of_[place.index] = ranks - 1;
    }
    for (ColumnStore& column : columns_) column.Arrange(rank_of_, ranks);
  }

  size_t rank = 0;
  for (size_t start = 0, end = 0; start < places.size(); start = end, ++rank) {
    for (++end; end < places.size() && places[end].repeats != 0;) ++end;
    // Sorted order jumps about in memory.
    constexpr size_t kAhead = ColumnStore::kPrefetchAhead;
    if (start + 2 * kAhead < places.size()) {
      __builtin_prefetch(&views_[places[start + 2 * kAhead].index]);
      PrefetchPadded(views_[places[start + kAhead].index]);
      for (const ColumnStore& column : columns_) column.Prefetch(places[start + kAhead].index);
    }
    for (ColumnStore& column : columns_) {
      column.Write(views_[places[start].index], places.subspan(start, end - start), rank, out);
    }
  }

  constexpr uint64_t kTellingEmits = 10'000;
  if (emits_ >= kTellingEmits) {
    keys_repeat_ = 3 * rank < 2 * emits_;
    distinct_keys_ = rank;
  }
}

}  // namespace refold
