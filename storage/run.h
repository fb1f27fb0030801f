#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "storage/base/spill_buffer.h"
#include "storage/page_builder.h"

namespace refold {

// Entries in order, as pages that never change. Threads may read one at once.
class Run {
 public:
  virtual ~Run() = default;

  const std::vector<PageInfo>& pages() const { return pages_; }
  // The first page that can hold a position at or above `bound`.
  size_t PageAt(std::string_view bound) const;
  // Padded, and perhaps in `buffer`.
  virtual std::string_view ReadPage(size_t index, Buffer& buffer) const = 0;

 protected:
  std::vector<PageInfo> pages_;
};

// What it takes to merge a run, known without opening it.
struct RunSize {
  uint64_t pages = 0;
  uint64_t bytes = 0;
  uint64_t largest_decoded = 0;  // of one page

  void Add(const PageInfo& info, std::string_view page) {
    ++pages;
    bytes += page.size();
    largest_decoded = std::max(largest_decoded, info.decoded_bytes);
  }

  static void Fields(auto& self, auto&& visit) {
    visit(self.pages, self.bytes, self.largest_decoded);
  }
};

// A run to add `weight` times. With weight 0 its lists still name their keys.
struct WeightedRun {
  std::function<std::shared_ptr<const Run>()> open;
  RunSize size;
  int64_t weight = 1;
};

uint64_t BytesOf(const std::vector<WeightedRun>& runs);

// Similar runs would end their pages at similar keys, and a merge could then not cut its batches
// evenly; so a run's `number` staggers the end of its first page.
size_t FirstPageBytes(uint64_t number, size_t page_bytes);

// Hands `sink` the pages of what `fill` adds.
RunSize BuildRun(uint64_t number, size_t page_bytes, const std::function<void(PageBuilder&)>& fill,
                 const PageBuilder::Sink& sink);

// Builds a run in scratch space, from entries in order.
WeightedRun BuildScratchRun(const Scratch& scratch, size_t page_bytes,
                            const std::function<void(PageBuilder&)>& fill);

}  // namespace refold
