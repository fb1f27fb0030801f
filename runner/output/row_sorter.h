#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runner/engine/limits.h"
#include "runner/spec/job.h"
#include "storage/base/key_sorter.h"

namespace refold {

// Sorts rows by some of their cells, within bounded memory. Ties keep their order.
class RowSorter {
 public:
  // Only the first `limit` rows are wanted.
  RowSorter(std::vector<OutputSpec::SortKey> by, std::optional<uint64_t> limit,
            const Limits& limits, Scratch scratch);

  void Add(std::span<const Value> cells, std::string_view packed);
  // Hands out packed rows until `sink` returns false.
  void Finish(const std::function<bool(std::string_view)>& sink);

 private:
  struct Row {
    size_t offset;
    uint32_t key_size;
    size_t row_size;
  };

  void EndRun();

  std::vector<OutputSpec::SortKey> by_;
  uint64_t limit_;
  MergeLimits merge_;
  size_t memory_bytes_;
  uint64_t added_ = 0;
  Buffer bytes_;  // of each row, its sort key and then itself
  std::vector<Row> rows_;
  std::string cutoff_;  // once `limit_` rows are known to sort below it
  KeySorter sorter_;
  std::vector<WeightedRun> runs_;
};

}  // namespace refold
