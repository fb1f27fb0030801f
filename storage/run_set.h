#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "storage/run.h"

namespace refold {

struct MergeLimits {
  size_t threads = 1;
  size_t fan_in = 1024;
  size_t open_bytes = size_t{128} << 20;  // for the pages in hand, per thread
  size_t batch_bytes = size_t{1} << 20;   // decoded and sorted at once; about a core's cache
  size_t page_bytes = size_t{32} << 10;   // of runs
  Scratch scratch;
  std::function<void()> check_stop = [] {};  // throws to give up
};

// Merges the small ones into scratch space, until the rest can be merged in one pass.
void Condense(std::vector<WeightedRun>& runs, const MergeLimits& limits);

// Runs that are open to be merged in one pass, and where to cut that pass into batches.
class RunSet {
 public:
  struct Member {
    std::shared_ptr<const Run> run;
    int64_t weight;
  };

  // Condenses them first.
  RunSet(std::vector<WeightedRun> runs, const MergeLimits& limits);

  std::span<const Member> members() const { return members_; }
  // Ascending.
  std::span<const PageInfo* const> batch_ends() const { return batch_ends_; }
  // A page that takes more than this to decode is decoded in parts.
  size_t swollen_bytes() const { return swollen_bytes_; }
  // Ascending bounds, each between two keys, that cut the work into at most `parts` ranges. If
  // there are more than `threads`, they shrink towards the end, so that the threads finish
  // together.
  std::vector<std::string> Splitters(size_t parts, size_t threads) const;

 private:
  size_t swollen_bytes_;
  std::vector<Member> members_;
  std::vector<const PageInfo*> pages_;  // by bound
  std::vector<const PageInfo*> batch_ends_;
};

}  // namespace refold
