#pragma once

#include <span>
#include <vector>

#include "runner/engine/column_store.h"
#include "runner/engine/key_table.h"

namespace refold {

// Combines emits in memory, and writes them out in order as a run. An emit is a key staged in
// `keys` and values staged in `columns`; until File it can be taken back.
class Collector {
 public:
  explicit Collector(const std::vector<Column>& columns);

  // Starts an empty run, for about this much text of this input.
  void Reset(size_t input, size_t text_bytes);

  KeyTable& keys() { return keys_; }
  ColumnStore& column(size_t number) { return columns_[number]; }
  // The columns that take a value from each emit of this input. The rest only count, or idle.
  std::span<const size_t> staged_columns() const { return staged_columns_; }

  void KeepStaged(size_t emits);
  void File();

  bool empty() const { return keys_.size() == 0; }
  size_t memory_bytes() const;
  // All must be filed. Follow it with Reset.
  void Write(const ColumnStore::Output& out);

 private:
  bool CountsEveryEmit(size_t column) const;

  const std::vector<Column>& definitions_;
  size_t input_ = 0;
  KeyTable keys_;
  std::vector<ColumnStore> columns_;
  std::vector<size_t> staged_columns_;
  uint64_t emits_ = 0;

  // Learned from the last run, since the next is likely to resemble it.
  bool keys_repeat_ = true;
  size_t distinct_keys_ = size_t{1} << 15;

  KeySorter sorter_;
  std::vector<std::string_view> views_;
  std::vector<uint32_t> rank_of_;
};

}  // namespace refold
