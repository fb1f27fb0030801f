#pragma once

#include <span>
#include <vector>

#include "refold/decimal.h"
#include "storage/base/arena.h"
#include "storage/page_cursor.h"
#include "storage/run.h"

namespace refold {

// Entries of several runs, one run after another. A slice is those of one key in one page.
struct DecodedBatch {
  void Clear();
  // Ends the last slice, and returns the key of each.
  std::span<const std::string_view> Close();
  void Grow();
  // Encodes `sum` for as long as the batch lasts, and clears it.
  std::string_view TakeSum();

  // These three only grow.
  std::vector<Entry> entries;
  std::vector<std::string_view> slice_keys;
  std::vector<uint32_t> slice_starts;
  size_t capacity = 0;
  size_t entry_count = 0;
  size_t slice_count = 0;

  Arena bytes;
  std::vector<Buffer> used_pages;  // entries still point into them
  std::vector<Buffer> spare_pages;
  Sum sum;
  Buffer encoded_sum;
};

// Decodes a run, times its weight, into one batch after another.
class RunReader {
 public:
  // Starts at the padded bound `from`.
  RunReader(const Run& run, int64_t weight, std::string_view from, size_t swollen_bytes);

  // A page of long keys that are alike takes little room, and may be too large to decode at once.
  // If the run has such pages, lowers `end` to let about `swollen_bytes` through, and says so.
  bool LowerIfSwollen(Buffer& end);
  void Prefetch() const {
    if (position_.done()) return;
    __builtin_prefetch(key_.data());
    PrefetchPadded(position_.unread.rest().substr(0, 64));
    PrefetchPadded(position_.unread.rest().substr(0, 128));
  }
  void DecodeBelow(std::string_view padded_end, DecodedBatch& batch);

 private:
  bool NextPage();
  void RetirePage(DecodedBatch& batch);
  // False if it stopped before the end of the page.
  template <bool kWeighted>
  bool DecodePageBelow(std::string_view end, DecodedBatch& batch);
  bool Weigh(Entry& entry, DecodedBatch& batch) const;

  const Run* run_;
  int64_t weight_;
  size_t swollen_bytes_;
  bool swollen_;
  size_t next_page_;
  Buffer page_;
  PagePosition position_;
  Buffer key_;  // the last before `position_`, in its room
};

}  // namespace refold
