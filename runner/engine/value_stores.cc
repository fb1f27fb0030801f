#include "runner/engine/value_stores.h"

#include <numeric>

#include "refold/key.h"
#include "refold/rows.h"
#include "storage/base/number_part.h"

namespace refold {
namespace {

using Takes = Column::Takes;

size_t VarintSize(uint64_t value) {
  return (static_cast<size_t>(std::bit_width(value | 1)) + 6) / 7;
}

}  // namespace

void ValueStore::Reset() {
  values_.Clear();
  items_.clear();
  filed_items_ = 0;
}

bool ValueStore::StageKeyPart(uint32_t emit, std::span<const Value> values, char mark) {
  const Value* const value = FirstValue(values);
  if (value == nullptr) return true;
  const size_t start = values_.size();
  if (takes_ == Takes::kText && !value->is_number()) {
    AppendTextPart(values_, value->text);
  } else if (!AppendNumberIn<Padding::kUnknown>(values_, value->text, MarkOf(*value, mark))) {
    return false;
  }
  AddItem(emit, start);
  return true;
}

void ValueStore::File(std::span<const uint32_t> ids, size_t /*keys*/) {
  for (Item& item : std::span(items_).subspan(filed_items_)) item.owner = ids[item.owner];
  filed_items_ = items_.size();
}

void ValueStore::Arrange(const KeyOrder& order) {
  item_per_id_ = order.id_per_emit && items_.size() == order.ids.size();
  if (item_per_id_) return Gather(items_, order, arranged_);
  arranged_.resize(items_.size() + kPrefetchAhead);
  rank_of_.resize(order.ids.size());
  uint32_t ranks = 0;
  for (const KeySorter::Place place : order.ids) {
    ranks += 1U - place.repeats;
    rank_of_[place.index] = ranks - 1;
  }
  // A counting sort, which keeps each key's items in input order.
  rank_starts_.assign(ranks + 1, 0);
  for (Item& item : items_) {
    item.owner = rank_of_[item.owner];
    ++rank_starts_[item.owner];
  }
  std::inclusive_scan(rank_starts_.begin(), rank_starts_.end(), rank_starts_.begin());
  for (size_t i = items_.size(); i > 0; --i) {
    arranged_[--rank_starts_[items_[i - 1].owner]] = items_[i - 1];
  }
}

void ExtremeStore::Reset() {
  ValueStore::Reset();
  extremes_.clear();
}

void ExtremeStore::File(std::span<const uint32_t> ids, size_t keys) {
  extremes_.resize(keys);
  for (const uint32_t id : ids) __builtin_prefetch(&extremes_[id]);
  for (const uint32_t id : ids) __builtin_prefetch(View(extremes_[id]).data());
  for (const Item& item : items_) {
    Item& best = extremes_[ids[item.owner]];
    if (best.size == 0 || ComparePadded(View(item), View(best)) * better_ > 0) best = item;
  }
  items_.clear();
}

std::span<const KeySorter::Place> BagStore::Sort(std::span<const Item> items) {
  views_.resize(items.size());
  for (size_t i = 0; i < items.size(); ++i) views_[i] = View(items[i]);
  return sorter_.Sort(views_);
}

bool ListStore::StageOther(uint32_t emit, std::span<const Value> values, char mark) {
  const size_t start = values_.size();
  if (takes_ == Takes::kTuple) {
    size_t size = 0;
    for (const Value& value : values) size += 1 + VarintSize(value.text.size()) + value.text.size();
    AppendVarint(values_, size);
    for (const Value& value : values) AppendCell(values_, value);
  } else {
    const Value* const value = FirstValue(values);
    if (value == nullptr) return true;
    Decimal number;
    if (!Decimal::Parse(value->text, number, MarkOf(*value, mark))) return false;
    AppendSized(values_, number.ToString());
  }
  AddItem(emit, start);
  return true;
}

void ListStore::Arrange(const KeyOrder& order) {
  ValueStore::Arrange(order);
  place_ = order.lists;
  first_subkey_.Clear();
  AppendListSubkey(first_subkey_, place_.segment, place_.first_chunk);
}

std::string_view ListStore::LaterSubkey(uint64_t chunk) {
  later_subkey_.Clear();
  AppendListSubkey(later_subkey_, place_.segment, place_.first_chunk + chunk);
  return later_subkey_.view();
}

}  // namespace refold
