#include "runner/engine/delta.h"

#include <algorithm>

namespace refold {
namespace {

// Sorts them, and leaves one for each segment.
void AddUp(Delta::Weights& weights) {
  std::ranges::sort(weights);
  size_t kept = 0;
  for (const auto& weight : weights) {
    if (kept > 0 && weights[kept - 1].first == weight.first) {
      weights[kept - 1].second += weight.second;
    } else {
      weights[kept++] = weight;
    }
  }
  weights.resize(kept);
}

// The segments of all files, before and after the edits.
std::pair<std::vector<SegmentId>, std::vector<SegmentId>> SequencesOf(const Catalog& catalog,
                                                                      const FileEdits& edits) {
  std::vector<SegmentId> before;
  std::vector<SegmentId> after;
  size_t next = 0;
  const auto pass_to = [&](size_t end, bool stay) {
    for (; next < end; ++next) {
      for (const SegmentId id : catalog.files()[next].Unpack().segments) {
        before.push_back(id);
        if (stay) after.push_back(id);
      }
    }
  };
  for (const FileEdit& edit : edits) {
    pass_to(catalog.PlaceOf(edit), /*stay=*/true);
    if (edit.before != nullptr) pass_to(next + 1, /*stay=*/false);
    if (edit.after) std::ranges::copy(edit.after.Unpack().segments, std::back_inserter(after));
  }
  pass_to(catalog.files().size(), /*stay=*/true);
  return {std::move(before), std::move(after)};
}

}  // namespace

Delta::Delta(const ReducerTraits& reducer, const Catalog& catalog, const FileEdits& edits) {
  const auto count = [&](const PackedFile& file, int64_t times) {
    for (const SegmentId id : file.Unpack().segments) weights.emplace_back(id, times);
  };
  for (const FileEdit& edit : edits) {
    if (edit.before != nullptr) count(*edit.before, -1);
    if (edit.after) count(edit.after, 1);
  }
  AddUp(weights);
  std::erase_if(weights, [](const auto& weight) { return weight.second == 0; });
  if (!HasLists(reducer)) return;
  auto [old_sequence, new_sequence] = SequencesOf(catalog, edits);
  before = PlacementOrder(std::move(old_sequence));
  after = PlacementOrder(std::move(new_sequence));
  for (const SegmentId id : MovedSegments(before, after)) weights.emplace_back(id, 0);
  AddUp(weights);
}

}  // namespace refold
