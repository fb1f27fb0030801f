#include "storage/run_set.h"

#include <algorithm>
#include <bit>

#include "storage/base/parallel.h"
#include "storage/merger.h"

namespace refold {
namespace {

// What merging some runs at once takes.
class Load {
 public:
  explicit Load(const MergeLimits& limits, std::span<const WeightedRun> runs = {})
      : limits_(limits) {
    for (const WeightedRun& run : runs) Add(run);
  }

  void Add(const WeightedRun& run) {
    ++runs_;
    bytes_ += BytesToMerge(run.size);
  }
  void Remove(const WeightedRun& run) {
    --runs_;
    bytes_ -= BytesToMerge(run.size);
  }
  // Two runs always fit, or merging could not go on.
  bool Fits(size_t share = 1) const {
    return runs_ <= 2 || (runs_ * share <= limits_.fan_in && bytes_ * share <= limits_.open_bytes);
  }

 private:
  // A page decoded; and as they are stored, the one before it and the start of the next. Ordinary
  // pages end at staggered keys, so a batch decodes only a little of most of them.
  uint64_t BytesToMerge(const RunSize& size) const {
    const bool is_ordinary = size.largest_decoded <= limits_.batch_bytes;
    return size.largest_decoded / (is_ordinary ? 8 : 1) +
           2 * size.bytes / std::max<uint64_t>(size.pages, 1);
  }

  const MergeLimits& limits_;
  size_t runs_ = 0;
  uint64_t bytes_ = 0;
};

// Takes groups of the smallest runs out of `runs`, no more than needed for the rest to fit.
std::vector<std::vector<WeightedRun>> TakeGroups(std::vector<WeightedRun>& runs,
                                                 const MergeLimits& limits) {
  // Runs of about one size keep their order, in which they are stored and are quickest to read.
  std::ranges::stable_sort(runs, std::greater(),
                           [](const WeightedRun& run) { return std::bit_width(run.size.bytes); });
  std::vector<std::vector<WeightedRun>> groups;
  for (Load left(limits, runs); !left.Fits() && runs.size() >= 2;) {
    std::vector<WeightedRun>& group = groups.emplace_back();
    Load load(limits);
    while (!runs.empty()) {
      load.Add(runs.back());
      // Groups well within the limits spread better over threads.
      if (!load.Fits(4)) break;
      left.Remove(runs.back());
      group.push_back(std::move(runs.back()));
      runs.pop_back();
    }
    left.Add(group.back());
  }
  return groups;
}

WeightedRun MergeIntoScratch(std::vector<WeightedRun> group, const MergeLimits& limits) {
  const RunSet set(std::move(group), limits);
  return BuildScratchRun(
      {limits.scratch.folder, limits.page_bytes}, limits.page_bytes, [&](PageBuilder& out) {
        for (Merger merger(set, "", kEndBound); merger.NextBatch(); limits.check_stop()) {
          out.Add(merger.entries());
        }
      });
}

}  // namespace

void Condense(std::vector<WeightedRun>& runs, const MergeLimits& limits) {
  while (!Load(limits, runs).Fits()) {
    std::vector<std::vector<WeightedRun>> groups = TakeGroups(runs, limits);
    const size_t kept = runs.size();
    runs.resize(kept + groups.size());
    ParallelFor(limits.threads, groups.size(),
                [&](size_t i) { runs[kept + i] = MergeIntoScratch(std::move(groups[i]), limits); });
  }
}

RunSet::RunSet(std::vector<WeightedRun> runs, const MergeLimits& limits)
    : swollen_bytes_(8 * limits.batch_bytes) {
  Condense(runs, limits);
  for (const WeightedRun& run : runs) {
    members_.push_back({run.open(), run.weight});
    for (const PageInfo& page : members_.back().run->pages()) pages_.push_back(&page);
  }
  std::ranges::sort(pages_, {}, &PageInfo::bound);
  uint64_t batch_bytes = 0;
  for (const PageInfo* page : pages_) {
    batch_bytes += page->decoded_bytes;
    if (batch_bytes < limits.batch_bytes || page->bound == kEndBound) continue;
    batch_ends_.push_back(page);
    batch_bytes = 0;
  }
}

std::vector<std::string> RunSet::Splitters(size_t parts, size_t threads) const {
  parts = std::min(parts, batch_ends_.size() + 1);
  const auto share_left_after = [&](size_t ranges) {
    const double even = 1 - static_cast<double>(ranges) / static_cast<double>(parts);
    return parts > threads ? even * even : even;
  };
  double total = 0;
  for (const PageInfo* page : pages_) total += static_cast<double>(page->decoded_bytes);
  std::vector<std::string> splitters;
  double left = total;
  for (const PageInfo* page : pages_) {
    if (splitters.size() + 1 == parts || page->bound == kEndBound) break;
    left -= static_cast<double>(page->decoded_bytes);
    if (page->ends_key && left <= total * share_left_after(splitters.size() + 1)) {
      splitters.push_back(page->bound);
    }
  }
  return splitters;
}

}  // namespace refold
