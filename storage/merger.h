#pragma once

#include <deque>
#include <span>
#include <string>
#include <vector>

#include "refold/decimal.h"
#include "storage/base/key_sorter.h"
#include "storage/run_set.h"

namespace refold {

// The weighted sum of a set of runs over one range, in order. Totals and bag values that cancel
// are left out. It decodes a batch from every run and sorts it, which costs less per entry than a
// heap, and no more for many runs than for few.
//
//   while (merger.NextBatch()) while (merger.NextKey()) Use(merger.entries());
class Merger {
 public:
  Merger(const RunSet& runs, std::string_view from, std::string_view to);

  bool NextBatch();
  bool NextKey();

  // Not empty, and valid until the next call. A large key goes on in the next batch.
  std::span<const Entry> entries() const { return {merged_.data(), merged_count_}; }

 private:
  struct Source {
    RunSet::Member member;
    size_t next_page = 0;
    Buffer page;
    PageCursor cursor;
    bool has_entry = false;
  };
  // An entry without its key, times its run's weight except for the payload.
  struct Cell {
    const char* subkey;
    const char* payload;
    int64_t count;
    int32_t weight;
    uint32_t subkey_size;
    uint32_t payload_size;
    uint8_t column;
  };
  // The cells of one key in one page.
  struct Slice {
    uint32_t key_offset;
    uint32_t first_cell;
  };
  struct CellRange {
    const Cell* at;
    const Cell* end;
  };

  bool NextPage(Source& source);
  void Decode(Source& source);
  void MergeSlices(std::span<const KeySorter::Place> places);
  void MergeTotals(uint8_t column);
  void MergeBySubkey();
  void Put(const Cell& cell, int64_t count);

  std::deque<Source> sources_;
  std::span<const PageInfo* const> batch_ends_;
  std::string to_;
  Buffer batch_end_;
  bool finished_ = false;

  std::vector<Buffer> used_pages_;  // cells still point into them
  std::vector<Buffer> spare_pages_;
  Buffer key_bytes_;
  std::vector<Slice> slices_;
  std::vector<Cell> cells_;
  std::vector<std::string_view> keys_;
  KeySorter key_sorter_;
  std::span<const KeySorter::Place> unread_;

  std::string_view key_;
  std::vector<CellRange> ranges_;
  std::vector<const Cell*> column_cells_;
  std::vector<std::string_view> subkeys_;
  KeySorter subkey_sorter_;
  Sum sum_;
  std::vector<Buffer> sums_;  // by column
  std::vector<Entry> merged_;
  size_t merged_count_ = 0;
};

}  // namespace refold
