#include "runner/engine/column_store.h"

#include <numeric>

namespace refold {

using Kind = Column::Kind;
using Takes = Column::Takes;

const Value* ColumnStore::Stage(uint32_t emit, std::span<const Value> values,
                                const Record& record) {
  const size_t start = values_.size();
  if (column_.takes == Takes::kTuple) {
    payload_.Clear();
    for (const Value& value : values) AppendCell(payload_, value);
    AppendSized(values_, payload_.view());
  } else if (column_.takes != Takes::kNothing) {
    if (values.empty() || values[0].is_null()) return nullptr;
    const Value& value = values[0];
    Decimal number;
    const bool as_number =
        column_.takes == Takes::kNumber || (column_.kind == Kind::kBag && value.is_number());
    if (as_number && !record.ParseNumber(value, number)) return &value;
    switch (column_.kind) {
      case Kind::kTotal:
        if (as_number) staged_numbers_.push_back(number);
        break;
      case Kind::kBag:
        as_number ? AppendNumberPart(values_, number) : AppendTextPart(values_, value.text);
        break;
      case Kind::kList:
        as_number ? AppendSized(values_, number.ToString()) : AppendSized(values_, value.text);
        break;
    }
  }
  items_.push_back(
      {emit, static_cast<uint32_t>(start), static_cast<uint32_t>(values_.size() - start)});
  return nullptr;
}

void ColumnStore::KeepStaged(uint32_t emits) {
  while (items_.size() > filed_items_ && items_.back().owner >= emits) items_.pop_back();
  if (staged_numbers_.size() > items_.size()) staged_numbers_.resize(items_.size());
}

void ColumnStore::File(std::span<const uint32_t> ids, size_t keys, bool all) {
  const std::span<Item> staged = std::span(items_).subspan(filed_items_);
  for (Item& item : staged) item.owner = ids[item.owner];
  if (column_.kind == Kind::kTotal) {
    counts_.resize(keys);
    if (column_.takes == Takes::kNumber) sums_.resize(keys);
    for (const uint32_t id : all ? ids : ids.first(0)) ++counts_[id];
    for (const Item& item : staged) ++counts_[item.owner];
    for (size_t i = 0; i < staged_numbers_.size(); ++i)
      sums_[staged[i].owner].Add(staged_numbers_[i]);
    staged_numbers_.clear();
    items_.clear();
  } else if (column_.keeps != Column::Keeps::kAll) {
    FileExtremes(staged, keys);
    items_.clear();
  }
  filed_items_ = items_.size();
}

void ColumnStore::FileExtremes(std::span<const Item> staged, size_t keys) {
  extremes_.resize(keys);
  const int better = column_.keeps == Column::Keeps::kLeast ? -1 : 1;
  for (const Item& item : staged) {
    Item& best = extremes_[item.owner];
    if (best.size == 0 || ComparePadded(View(item), View(best)) * better > 0) best = item;
  }
}

// A counting sort, which keeps each key's items in input order.
void ColumnStore::Arrange(std::span<const uint32_t> rank_of, size_t ranks) {
  rank_ends_.assign(ranks + 1, 0);
  for (Item& item : items_) {
    item.owner = rank_of[item.owner];
    ++rank_ends_[item.owner];
  }
  std::inclusive_scan(rank_ends_.begin(), rank_ends_.end(), rank_ends_.begin());
  arranged_.resize(items_.size());
  for (size_t i = items_.size(); i > 0; --i)
    arranged_[--rank_ends_[items_[i - 1].owner]] = items_[i - 1];
}

void ColumnStore::Write(std::string_view key, std::span<const KeySorter::Place> ids, size_t rank,
                        const Output& out) {
  Entry entry{.key = key, .column = number_};
  if (column_.kind == Kind::kTotal) {
    WriteTotal(entry, ids, out.pages);
  } else if (column_.keeps != Column::Keeps::kAll) {
    entry.subkey = View(extremes_[ids[0].index]);
    if (!entry.subkey.empty()) out.pages.Add(entry);
  } else if (!items_.empty() && rank_ends_[rank] < rank_ends_[rank + 1]) {
    const std::span<const Item> items(arranged_.data() + rank_ends_[rank],
                                      arranged_.data() + rank_ends_[rank + 1]);
    column_.kind == Kind::kBag ? WriteBag(entry, items, out.pages) : WriteList(entry, items, out);
  }
}

inline void ColumnStore::WriteTotal(Entry entry, std::span<const KeySorter::Place> ids,
                                    PageBuilder& pages) {
  entry.count = 0;
  for (const KeySorter::Place id : ids) entry.count += counts_[id.index];
  if (entry.count == 0) return;
  if (!sums_.empty()) {
    payload_.Clear();
    sums_[ids[0].index].Encode(payload_);
    entry.payload = payload_.view();
  }
  pages.Add(entry);
}

void ColumnStore::WriteBag(Entry entry, std::span<const Item> items, PageBuilder& pages) {
  views_.clear();
  for (const Item& item : items) views_.push_back(View(item));
  const std::span<const KeySorter::Place> places = sorter_.Sort(views_);
  for (size_t i = 0; i < places.size();) {
    entry.subkey = views_[places[i].index];
    for (entry.count = 1, ++i; i < places.size() && places[i].repeats != 0; ++i) ++entry.count;
    pages.Add(entry);
  }
}

void ColumnStore::WriteList(Entry entry, std::span<const Item> items, const Output& out) {
  for (uint64_t chunk = out.first_chunk; !items.empty(); ++chunk) {
    subkey_.Clear();
    AppendListSubkey(subkey_, out.segment, chunk);
    payload_.Clear();
    for (; !items.empty() && payload_.size() < out.chunk_bytes; items = items.subspan(1)) {
      payload_.SetEnd(CopyPadded(payload_.Reserve(items[0].size), View(items[0])));
    }
    entry.subkey = subkey_.view();
    entry.payload = payload_.view();
    out.pages.Add(entry);
  }
}

void ColumnStore::Clear() {
  values_.Clear();
  items_.clear();
  filed_items_ = 0;
  staged_numbers_.clear();
  counts_.clear();
  sums_.clear();
  extremes_.clear();
}

size_t ColumnStore::memory_bytes() const {
  // An item is copied when it is arranged, and a bag's then sorted.
  const size_t item_bytes = (column_.kind == Kind::kBag ? 5 : 2) * sizeof(Item);
  return values_.size() + items_.size() * item_bytes + counts_.size() * sizeof(uint32_t) +
         sums_.size() * sizeof(Sum) + extremes_.size() * sizeof(Item);
}

}  // namespace refold
