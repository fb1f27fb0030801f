#include "runner/engine/placement_order.h"

#include <algorithm>

namespace refold {

bool HasLists(const ReducerTraits& reducer) {
  return std::ranges::any_of(
      reducer.columns, [](const Column& column) { return column.kind == Column::Kind::kList; });
}

PlacementOrder::PlacementOrder(std::vector<SegmentId> sequence)
    : sequence_(std::move(sequence)),
      first_by_small_id_(2 * sequence_.size(), kNone),
      next_(sequence_.size()) {
  for (auto place = static_cast<uint32_t>(sequence_.size()); place-- > 0;) {
    const SegmentId id = sequence_[place];
    uint32_t& first = id < first_by_small_id_.size()
                          ? first_by_small_id_[id]
                          : first_by_large_id_.try_emplace(id, kNone).first->second;
    next_[place] = std::exchange(first, place);
  }
}

// Pairs a segment's n-th place before with its n-th after, and keeps the longest rising
// subsequence.
std::vector<SegmentId> MovedSegments(const PlacementOrder& before, const PlacementOrder& after) {
  constexpr uint32_t kNone = PlacementOrder::kNone;
  const std::vector<SegmentId>& sequence = after.sequence();
  std::vector<uint32_t> old_place(sequence.size(), kNone);
  std::vector<uint32_t> previous(sequence.size(), kNone);
  std::vector<uint32_t> tails;
  for (uint32_t place = 0; place < sequence.size(); ++place) {
    if (after.FirstPlace(sequence[place]) == place) {
      old_place[place] = before.FirstPlace(sequence[place]);
    }
    if (old_place[place] == kNone) continue;
    if (after.NextPlace(place) != kNone) {
      old_place[after.NextPlace(place)] = before.NextPlace(old_place[place]);
    }
    const auto tail = std::ranges::partition_point(
        tails, [&](uint32_t other) { return old_place[other] < old_place[place]; });
    if (tail != tails.begin()) previous[place] = tail[-1];
    if (tail == tails.end()) {
      tails.push_back(place);
    } else {
      *tail = place;
    }
  }
  for (uint32_t place = tails.empty() ? kNone : tails.back(); place != kNone;
       place = previous[place]) {
    old_place[place] = kNone;
  }
  std::vector<SegmentId> moved;
  for (uint32_t place = 0; place < sequence.size(); ++place) {
    if (old_place[place] != kNone) moved.push_back(sequence[place]);
  }
  return moved;
}

}  // namespace refold
