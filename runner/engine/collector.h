#pragma once

#include <span>
#include <variant>
#include <vector>

#include "runner/engine/key_table.h"
#include "runner/engine/total_stores.h"
#include "runner/engine/value_stores.h"

namespace refold {

// Combines emits in memory, and writes them out in order as a run. An emit is a key staged in
// `keys` and values staged in the columns' stores; until File it can be taken back.
class Collector {
 public:
  using Store = std::variant<CountStore, SumStore, ExtremeStore, BagStore, ListStore>;

  explicit Collector(const std::vector<Column>& columns);

  // Starts an empty run, for about this much text of this input.
  void Reset(size_t input, size_t text_bytes);

  KeyTable& keys() { return keys_; }
  Store& store(size_t column) { return stores_[column]; }
  // The columns that take a value from each emit of this input. The rest only count, or idle.
  std::span<const size_t> staged_columns() const { return staged_columns_; }

  void KeepStaged(size_t emits);
  void File();

  bool empty() const { return keys_.size() == 0; }
  size_t memory_bytes() const;
  // All must be filed. Follow it with Reset.
  void Write(PageBuilder& pages, const ListPlace& lists);

 private:
  template <typename WriteKey>
  size_t WriteKeys(std::span<const KeySorter::Place> ids, PageBuilder& pages, WriteKey write);

  const std::vector<Column>& columns_;
  KeyTable keys_;
  std::vector<Store> stores_;
  bool needs_id_per_key_ = false;
  std::vector<size_t> staged_columns_;
  uint64_t emits_ = 0;

  // Learned from the last run, since the next is likely to resemble it.
  bool keys_repeat_ = true;
  size_t distinct_keys_ = size_t{1} << 15;

  KeySorter sorter_;
  std::vector<std::string_view> views_;
};

}  // namespace refold
