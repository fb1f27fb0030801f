#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "refold/reducer.h"
#include "storage/base/key_sorter.h"
#include "storage/page.h"

namespace refold {

// One column's share of the emits that become a run. Values are staged by the index of their
// emit, and filed under their key's id once that is known.
class ColumnStore {
 public:
  // What the entries of one key are written with.
  struct Output {
    PageBuilder& pages;
    uint64_t segment;
    uint64_t first_chunk;
    size_t chunk_bytes;
  };

  // What a total counts.
  enum class Counting : uint8_t {
    kStaged,
    kEmits,  // all of them, without their being staged
    kIds,    // the same, where each emit has an id of its own
  };

  static constexpr size_t kPrefetchAhead = 16;

  ColumnStore(const Column& column, uint8_t number)
      : kind_(column.kind), takes_(column.takes), keeps_(column.keeps), entry_{.column = number} {}

  // Whether equal keys may go on having ids of their own.
  bool works_uncombined() const {
    return kind_ == Column::Kind::kTotal ? takes_ != Column::Takes::kNumber
                                         : keeps_ == Column::Keeps::kAll;
  }

  // Returns the value that is not a number and should be, if any.
  const Value* Stage(uint32_t emit, std::span<const Value> values, const Record& record);
  void KeepStaged(uint32_t emits);
  // `ids` has the key of each staged emit.
  void File(std::span<const uint32_t> ids, size_t keys, Counting counting);

  // `rank_of` gives each id its place among the distinct keys.
  void Arrange(std::span<const uint32_t> rank_of, size_t ranks);
  // Unless it is inlined first, g++ takes it for a call without effect and drops it.
  [[gnu::always_inline]] void Prefetch(size_t id) const {
    if (!counts_.empty()) __builtin_prefetch(&counts_[id]);
    if (!sums_.empty()) __builtin_prefetch(&sums_[id]);
    if (!extremes_.empty()) __builtin_prefetch(&extremes_[id]);
  }
  void Write(std::string_view key, std::span<const KeySorter::Place> ids, size_t rank,
             const Output& out);

  void Clear();
  bool has_items() const { return !items_.empty(); }
  size_t memory_bytes() const;

 private:
  struct Item {
    uint32_t owner;  // an emit while staged, then a key's id
    uint32_t offset;
    uint32_t size;
  };

  std::string_view View(const Item& item) const {
    return {values_.data() + item.offset, item.size};
  }
  bool StageValue(const Value& value, const Record& record);
  void StagePrinted(const Decimal& number);
  void StageTuple(std::span<const Value> values);
  void FileTotals(std::span<const uint32_t> counted, std::span<const Item> staged, size_t keys);
  void FileExtremes(std::span<const Item> staged, size_t keys);
  void WriteTotal(std::span<const KeySorter::Place> ids, PageBuilder& pages);
  void WriteBag(std::span<const Item> items, PageBuilder& pages);
  void WriteList(std::span<const Item> items, const Output& out);

  Column::Kind kind_;
  Column::Takes takes_;
  Column::Keeps keeps_;
  Counting counting_ = Counting::kStaged;
  Buffer values_;
  std::vector<Item> items_;
  size_t filed_items_ = 0;
  std::vector<Decimal> staged_numbers_;  // of a total, beside its staged items

  // By id.
  std::vector<uint32_t> counts_;
  std::vector<Sum> sums_;
  std::vector<Item> extremes_;

  std::vector<Item> arranged_;
  std::vector<uint32_t> rank_ends_;
  KeySorter sorter_;
  std::vector<std::string_view> views_;
  Entry entry_;
  Buffer subkey_;
  uint64_t subkey_chunk_ = UINT64_MAX;
  Buffer payload_;
};

}  // namespace refold
