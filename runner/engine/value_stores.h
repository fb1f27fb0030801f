#pragma once

#include <vector>

#include "runner/engine/column_store.h"
#include "storage/base/append.h"

namespace refold {

// What the stores share that keep values as they will stand in an entry.
class ValueStore {
 public:
  void Reset();
  void KeepStaged(size_t emits) { DropStaged(items_, emits, filed_items_); }
  void File(std::span<const uint32_t> ids, size_t keys);
  void Arrange(const KeyOrder& order);

 protected:
  struct Item {
    uint32_t owner;  // an emit while staged, then a key's id
    uint32_t offset;
    uint32_t size;
  };

  ValueStore(const Column& column, uint8_t number) : takes_(column.takes), number_(number) {}

  std::string_view View(const Item& item) const {
    return {values_.data() + item.offset, item.size};
  }
  // Of an item in `arranged_`. Values lie in input order, so key order jumps about among them.
  std::string_view ViewInTurn(const Item* item) const {
    const std::string_view ahead = View(item[kPrefetchAhead]);
    // CopyPadded reads two blocks at least.
    PrefetchPadded({ahead.data(), std::max(ahead.size(), sizeof(Block))});
    return View(*item);
  }
  // Of the bytes from `start` on.
  void AddItem(uint32_t emit, size_t start) {
    items_.emplace_back() = {emit, static_cast<uint32_t>(start),
                             static_cast<uint32_t>(values_.size() - start)};
  }
  bool StageKeyPart(uint32_t emit, std::span<const Value> values, char mark);
  // In input order.
  std::span<const Item> ItemsOf(const SortedKey& key) const {
    const size_t begin = item_per_id_ ? key.begin : rank_starts_[key.rank];
    const size_t end = item_per_id_ ? key.end : rank_starts_[key.rank + 1];
    return {arranged_.data() + begin, end - begin};
  }
  size_t BytesWith(size_t bytes_per_item) const {
    return values_.size() + items_.size() * bytes_per_item;
  }

  Column::Takes takes_;
  uint8_t number_;
  Buffer values_;
  std::vector<Item> items_;
  size_t filed_items_ = 0;
  std::vector<Item> arranged_;  // then some that are only there to be prefetched

 private:
  bool item_per_id_ = false;
  std::vector<uint32_t> rank_of_;  // by id
  std::vector<uint32_t> rank_starts_;
};

// A bag that keeps only its least or greatest value. Each key has one id.
class ExtremeStore : public ValueStore {
 public:
  ExtremeStore(const Column& column, uint8_t number)
      : ValueStore(column, number), better_(column.keeps == Column::Keeps::kLeast ? -1 : 1) {}

  void Reset();
  template <Padding>
  bool Stage(uint32_t emit, std::span<const Value> values, char mark) {
    return StageKeyPart(emit, values, mark);
  }
  void File(std::span<const uint32_t> ids, size_t keys);
  void Arrange(const KeyOrder& order) { Gather(extremes_, order, arranged_); }
  void Write(const SortedKey& key, PageBuilder::Appender& out) {
    const std::string_view best = ViewInTurn(&arranged_[key.begin]);
    if (!best.empty()) out.Add({.key = key.text, .subkey = best, .column = number_});
  }

  size_t memory_bytes() const { return values_.size() + 2 * extremes_.size() * sizeof(Item); }

 private:
  int better_;
  std::vector<Item> extremes_;  // by id
};

class BagStore : public ValueStore {
 public:
  BagStore(const Column& column, uint8_t number) : ValueStore(column, number) {}

  template <Padding>
  bool Stage(uint32_t emit, std::span<const Value> values, char mark) {
    return StageKeyPart(emit, values, mark);
  }
  void Write(const SortedKey& key, PageBuilder::Appender& out) {
    const std::span<const KeySorter::Place> places = Sort(ItemsOf(key));
    for (size_t start = 0, end = 0; start < places.size(); start = end) {
      end = EndOfEqual(places, start);
      out.Add({.key = key.text,
               .subkey = views_[places[start].index],
               .count = static_cast<int64_t>(end - start),
               .column = number_});
    }
  }

  // An item is copied when it is arranged, and then sorted.
  size_t memory_bytes() const { return BytesWith(5 * sizeof(Item)); }

 private:
  std::span<const KeySorter::Place> Sort(std::span<const Item> items);

  KeySorter sorter_;
  std::vector<std::string_view> views_;
};

class ListStore : public ValueStore {
 public:
  ListStore(const Column& column, uint8_t number) : ValueStore(column, number) {}

  template <Padding kPadded>
  bool Stage(uint32_t emit, std::span<const Value> values, char mark) {
    if (takes_ != Column::Takes::kText) return StageOther(emit, values, mark);
    const Value* const value = FirstValue(values);
    if (value == nullptr) return true;
    const std::string_view text = value->text;
    const size_t start = values_.size();
    values_.SetEnd(Copy<kPadded>(
        PutVarint(values_.Reserve(kMaxVarintBytes + text.size()), text.size()), text));
    AddItem(emit, start);
    return true;
  }
  void Arrange(const KeyOrder& order);
  void Write(const SortedKey& key, PageBuilder::Appender& out) {
    std::span<const Item> items = ItemsOf(key);
    for (uint64_t chunk = 0; !items.empty(); ++chunk) {
      const std::string_view payload = items.size() == 1 ? Take(items) : TakeChunk(items);
      out.Add({.key = key.text,
               .subkey = chunk == 0 ? first_subkey_.view() : LaterSubkey(chunk),
               .payload = payload,
               .column = number_});
    }
  }

  size_t memory_bytes() const { return BytesWith(2 * sizeof(Item)); }

 private:
  bool StageOther(uint32_t emit, std::span<const Value> values, char mark);
  std::string_view Take(std::span<const Item>& items) const {
    return ViewInTurn(std::exchange(items, items.subspan(1)).data());
  }
  std::string_view TakeChunk(std::span<const Item>& items) {
    for (chunk_.Clear(); !items.empty() && chunk_.size() < place_.chunk_bytes;) {
      AppendPadded(chunk_, Take(items));
    }
    return chunk_.view();
  }
  std::string_view LaterSubkey(uint64_t chunk);

  ListPlace place_;
  Buffer first_subkey_;
  Buffer later_subkey_;
  Buffer chunk_;
};

}  // namespace refold
