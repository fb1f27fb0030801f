#include "runner/engine/collector.h"

#include <algorithm>

#include "refold/error.h"

namespace refold {
namespace {

Collector::Store StoreFor(const Column& column, uint8_t number) {
  if (column.kind == Column::Kind::kList) return ListStore(column, number);
  if (column.kind == Column::Kind::kTotal) {
    if (column.takes == Column::Takes::kNumber) return SumStore(number);
    return CountStore(column, number);
  }
  if (column.keeps == Column::Keeps::kAll) return BagStore(column, number);
  return ExtremeStore(column, number);
}

}  // namespace

Collector::Collector(const std::vector<Column>& columns) : columns_(columns) {
  if (columns.empty() || columns.size() > kMaxColumns) {
    throw Error("a reducer needs 1 to " + std::to_string(kMaxColumns) + " columns",
                Error::Kind::kUsage);
  }
  stores_.reserve(columns.size());
  for (const Column& column : columns) {
    const Store& store =
        stores_.emplace_back(StoreFor(column, static_cast<uint8_t>(stores_.size())));
    needs_id_per_key_ = needs_id_per_key_ || std::holds_alternative<SumStore>(store) ||
                        std::holds_alternative<ExtremeStore>(store);
  }
}

void Collector::Reset(size_t input, size_t text_bytes) {
  emits_ = 0;
  const bool combine = keys_repeat_ || needs_id_per_key_;
  keys_.Reset(combine, std::min(distinct_keys_, text_bytes / 8));
  staged_columns_.clear();
  for (size_t i = 0; i < columns_.size(); ++i) {
    const Column& column = columns_[i];
    const bool takes_input = column.only_input.value_or(input) == input;
    const bool every_emit =
        takes_input && column.takes == Column::Takes::kNothing && !column.reader;
    if (takes_input && !every_emit) staged_columns_.push_back(i);
    std::visit(
        [&]<typename Kind>(Kind& store) {
          if constexpr (std::is_same_v<Kind, CountStore>) {
            store.Reset(every_emit, !combine);
          } else {
            store.Reset();
          }
        },
        stores_[i]);
  }
}

void Collector::KeepStaged(size_t emits) {
  keys_.KeepStaged(emits);
  for (Store& any : stores_) std::visit([&](auto& store) { store.KeepStaged(emits); }, any);
}

void Collector::File() {
  const std::span<const uint32_t> ids = keys_.Resolve();
  emits_ += ids.size();
  for (Store& any : stores_) std::visit([&](auto& store) { store.File(ids, keys_.size()); }, any);
}

size_t Collector::memory_bytes() const {
  constexpr size_t kSortingBytesPerKey = 32;
  size_t bytes = keys_.memory_bytes() + keys_.size() * kSortingBytesPerKey;
  for (const Store& any : stores_) {
    bytes += std::visit([](const auto& store) { return store.memory_bytes(); }, any);
  }
  return bytes;
}

// Returns the number of distinct keys.
template <typename WriteKey>
[[gnu::flatten]] size_t Collector::WriteKeys(std::span<const KeySorter::Place> ids,
                                             PageBuilder& pages, WriteKey write) {
  const std::string_view* const views = views_.data();
  SortedKey key;
  const auto view_ahead = [&](size_t distance) {
    return views + ids[std::min(key.end + distance, ids.size() - 1)].index;
  };
  pages.AddAll([&](PageBuilder::Appender& out) {
    for (; key.begin < ids.size(); key.begin = key.end, ++key.rank) {
      key.text = views[ids[key.begin].index];
      do {
        // Sorted order jumps about in memory.
        __builtin_prefetch(view_ahead(2 * kPrefetchAhead));
        PrefetchPadded(*view_ahead(kPrefetchAhead));
      } while (++key.end < ids.size() && ids[key.end].repeats != 0);
      write(key, out);
    }
  });
  return key.rank;
}

void Collector::Write(PageBuilder& pages, const ListPlace& lists) {
  views_.resize(keys_.size());
  for (size_t id = 0; id < views_.size(); ++id) views_[id] = keys_.key(id);
  const KeyOrder order{sorter_.Sort(views_), !keys_.combines(), lists};
  for (Store& any : stores_) std::visit([&](auto& store) { store.Arrange(order); }, any);

  const auto write_one_column = [&](auto& store) {
    return WriteKeys(order.ids, pages, [&store](const SortedKey& key, PageBuilder::Appender& out) {
      store.Write(key, out);
    });
  };
  const auto write_each = [this](const SortedKey& key, PageBuilder::Appender& out) {
    for (Store& any : stores_) std::visit([&](auto& store) { store.Write(key, out); }, any);
  };
  const size_t distinct = stores_.size() == 1 ? std::visit(write_one_column, stores_[0])
                                              : WriteKeys(order.ids, pages, write_each);

  constexpr uint64_t kTellingEmits = 10'000;
  if (emits_ >= kTellingEmits) {
    keys_repeat_ = 3 * distinct < 2 * emits_;
    // A segment that fills the collector ends in a smaller run, and the next starts with a full
    // one.
    distinct_keys_ = std::max(distinct, distinct_keys_ * 7 / 8);
  }
}

}  // namespace refold
