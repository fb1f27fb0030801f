#pragma once

#include <span>
#include <string>
#include <vector>

#include "refold/decimal.h"
#include "storage/base/arena.h"
#include "storage/base/key_sorter.h"
#include "storage/run_reader.h"
#include "storage/run_set.h"

namespace refold {

// The weighted sum of a set of runs over one range, in order. Totals and bag values that cancel
// are left out. It decodes a batch from every run and sorts it, which costs less per entry than a
// heap, and no more for many runs than for few.
//
//   while (merger.NextBatch()) for (const Entry* entry : merger.entries()) Use(*entry);
class Merger {
 public:
  Merger(const RunSet& runs, std::string_view from, std::string_view to);

  bool NextBatch();

  // Not empty, and valid until the next batch, in which the last key may go on. Within a batch,
  // equal keys have one address.
  std::span<const Entry* const> entries() const { return {merged_.data(), merged_count_}; }

 private:
  struct Range {
    Entry* at;
    Entry* end;
  };

  void ChooseBatchEnd();
  void MergeBatch();
  Range RangeOf(KeySorter::Place place);
  Entry** MergeKey(std::span<const KeySorter::Place> places, Entry** out);
  Entry** MergeTotals(std::span<Entry*> totals);
  Entry** MergeBySubkey(std::span<Entry*> entries);

  std::vector<RunReader> readers_;
  std::span<const PageInfo* const> batch_ends_;
  std::string to_;
  Buffer batch_end_;
  bool finished_ = false;

  DecodedBatch batch_;
  KeySorter key_sorter_;
  std::vector<Entry*> merged_;  // only grows
  size_t merged_count_ = 0;

  std::vector<Range> ranges_;
  std::vector<Entry*> unsorted_;
  std::vector<std::string_view> subkeys_;
  KeySorter subkey_sorter_;
};

}  // namespace refold
