#pragma once

#include <string>
#include <vector>

#include "runner/query/result_cursor.h"
#include "storage/page_cursor.h"

namespace refold {

// Cuts a job's keys into short ranges by what is stored for them, without making their rows. Short
// ranges make a change cheap for a job that reads this one, and many make each of its updates dear.
class RangeSplitter {
 public:
  struct Part {
    std::string from;
    uint64_t keys = 0;
    uint64_t stored_bytes = 0;
  };

  // All the keys give about `most_ranges` at most.
  RangeSplitter(const View& view, uint64_t most_ranges);

  // At least one part. Only a range that has twice the wanted size gives more.
  const std::vector<Part>& Split(const KeyRange& range);

 private:
  void AddPages(const KeyRange& range);
  void AddResults(const KeyRange& range);
  void Add(std::string_view key, bool starts_key, size_t bytes);
  bool IsFull(const Part& part) const;

  Family family_;
  RowsFrom rows_;
  uint64_t full_keys_;
  uint64_t full_bytes_;
  PageCursor page_;
  std::vector<Part> parts_;
};

}  // namespace refold
