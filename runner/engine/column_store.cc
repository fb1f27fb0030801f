#include "runner/engine/column_store.h"

#include <numeric>

namespace refold {

using Kind = Column::Kind;
using Takes = Column::Takes;

namespace {

size_t VarintSize(uint64_t value) {
  return (static_cast<size_t>(std::bit_width(value | 1)) + 6) / 7;
}

}  // namespace

inline bool ColumnStore::StageValue(const Value& value, const Record& record) {
  if (takes_ == Takes::kText && (kind_ != Kind::kBag || !value.is_number())) {
    if (kind_ == Kind::kList) AppendSized(values_, value.text);
    if (kind_ == Kind::kBag) AppendTextPart(values_, value.text);
    return true;
  }
  if (kind_ == Kind::kTotal) {
    if (record.ParseNumber(value, staged_numbers_.emplace_back())) return true;
    staged_numbers_.pop_back();
    return false;
  }
  Decimal number;
  if (!record.ParseNumber(value, number)) return false;
  kind_ == Kind::kBag ? AppendNumberPart(values_, number) : StagePrinted(number);
  return true;
}

void ColumnStore::StagePrinted(const Decimal& number) { AppendSized(values_, number.ToString()); }

void ColumnStore::StageTuple(std::span<const Value> values) {
  size_t size = 0;
  for (const Value& value : values) size += 1 + VarintSize(value.text.size()) + value.text.size();
  AppendVarint(values_, size);
  for (const Value& value : values) AppendCell(values_, value);
}

const Value* ColumnStore::Stage(uint32_t emit, std::span<const Value> values,
                                const Record& record) {
  const size_t start = values_.size();
  if (takes_ == Takes::kTuple) {
    StageTuple(values);
  } else if (takes_ != Takes::kNothing) {
    if (values.empty() || values[0].is_null()) return nullptr;
    if (!StageValue(values[0], record)) return values.data();
  }
  items_.emplace_back() = {emit, static_cast<uint32_t>(start),
                           static_cast<uint32_t>(values_.size() - start)};
  return nullptr;
}

void ColumnStore::KeepStaged(uint32_t emits) {
  while (items_.size() > filed_items_ && items_.back().owner >= emits) items_.pop_back();
  if (staged_numbers_.size() > items_.size()) staged_numbers_.resize(items_.size());
}

void ColumnStore::File(std::span<const uint32_t> ids, size_t keys, Counting counting) {
  counting_ = counting;
  const std::span<Item> staged = std::span(items_).subspan(filed_items_);
  for (Item& item : staged) item.owner = ids[item.owner];
  if (kind_ == Kind::kTotal) {
    if (counting != Counting::kIds) {
      FileTotals(counting == Counting::kEmits ? ids : ids.first(0), staged, keys);
    }
    items_.clear();
  } else if (keeps_ != Column::Keeps::kAll) {
    FileExtremes(staged, keys);
    items_.clear();
  }
  filed_items_ = items_.size();
}

void ColumnStore::FileTotals(std::span<const uint32_t> counted, std::span<const Item> staged,
                             size_t keys) {
  counts_.resize(keys);
  for (const uint32_t id : counted) ++counts_[id];
  if (takes_ == Takes::kNumber) {
    sums_.resize(keys);
    for (const Item& item : staged) __builtin_prefetch(&sums_[item.owner]);
  }
  for (const Item& item : staged) ++counts_[item.owner];
  for (size_t i = 0; i < staged_numbers_.size(); ++i) {
    sums_[staged[i].owner].Add(staged_numbers_[i]);
  }
  staged_numbers_.clear();
}

void ColumnStore::FileExtremes(std::span<const Item> staged, size_t keys) {
  extremes_.resize(keys);
  const int better = keeps_ == Column::Keeps::kLeast ? -1 : 1;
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
  for (size_t i = items_.size(); i > 0; --i) {
    arranged_[--rank_ends_[items_[i - 1].owner]] = items_[i - 1];
  }
}

void ColumnStore::Write(std::string_view key, std::span<const KeySorter::Place> ids, size_t rank,
                        const Output& out) {
  entry_.key = key;
  if (kind_ == Kind::kTotal) {
    WriteTotal(ids, out.pages);
  } else if (keeps_ != Column::Keeps::kAll) {
    entry_.subkey = View(extremes_[ids[0].index]);
    if (!entry_.subkey.empty()) out.pages.Add(entry_);
  } else if (!items_.empty() && rank_ends_[rank] < rank_ends_[rank + 1]) {
    const std::span<const Item> items(arranged_.data() + rank_ends_[rank],
                                      arranged_.data() + rank_ends_[rank + 1]);
    kind_ == Kind::kBag ? WriteBag(items, out.pages) : WriteList(items, out);
  }
}

inline void ColumnStore::WriteTotal(std::span<const KeySorter::Place> ids, PageBuilder& pages) {
  entry_.count = std::ssize(ids);
  if (counting_ != Counting::kIds) {
    entry_.count = 0;
    for (const KeySorter::Place id : ids) entry_.count += counts_[id.index];
    if (entry_.count == 0) return;
  }
  if (!sums_.empty()) {
    payload_.Clear();
    sums_[ids[0].index].Encode(payload_);
    entry_.payload = payload_.view();
  }
  pages.Add(entry_);
}

void ColumnStore::WriteBag(std::span<const Item> items, PageBuilder& pages) {
  views_.resize(items.size());
  for (size_t i = 0; i < items.size(); ++i) views_[i] = View(items[i]);
  const std::span<const KeySorter::Place> places = sorter_.Sort(views_);
  for (size_t i = 0; i < places.size();) {
    entry_.subkey = views_[places[i].index];
    for (entry_.count = 1, ++i; i < places.size() && places[i].repeats != 0; ++i) ++entry_.count;
    pages.Add(entry_);
  }
}

void ColumnStore::WriteList(std::span<const Item> items, const Output& out) {
  const Item* const last = &arranged_.back();
  const auto take = [&] {
    // Values lie in input order, so key order jumps about among them.
    PrefetchPadded(View(*std::min(items.data() + kPrefetchAhead, last)));
    return View(std::exchange(items, items.subspan(1))[0]);
  };
  for (uint64_t chunk = out.first_chunk; !items.empty(); ++chunk) {
    if (chunk != subkey_chunk_) {
      subkey_chunk_ = chunk;
      subkey_.Clear();
      AppendListSubkey(subkey_, out.segment, chunk);
      entry_.subkey = subkey_.view();
    }
    if (items.size() == 1) {
      entry_.payload = take();
    } else {
      for (payload_.Clear(); !items.empty() && payload_.size() < out.chunk_bytes;) {
        const std::string_view value = take();
        payload_.SetEnd(CopyPadded(payload_.Reserve(value.size()), value));
      }
      entry_.payload = payload_.view();
    }
    out.pages.Add(entry_);
  }
}

void ColumnStore::Clear() {
  subkey_chunk_ = UINT64_MAX;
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
  const size_t item_bytes = (kind_ == Kind::kBag ? 5 : 2) * sizeof(Item);
  return values_.size() + items_.size() * item_bytes + counts_.size() * sizeof(uint32_t) +
         sums_.size() * sizeof(Sum) + extremes_.size() * sizeof(Item);
}

}  // namespace refold
