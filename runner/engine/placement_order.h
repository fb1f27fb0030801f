#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "refold/reducer.h"
#include "storage/catalog_rows.h"

namespace refold {

bool HasLists(const ReducerTraits& reducer);

// Where each segment stands in input order. One may stand in several places.
class PlacementOrder {
 public:
  static constexpr uint32_t kNone = UINT32_MAX;

  PlacementOrder() = default;
  // The segments of all files, in input order.
  explicit PlacementOrder(std::vector<SegmentId> sequence);

  const std::vector<SegmentId>& sequence() const { return sequence_; }
  uint32_t FirstPlace(SegmentId id) const {
    if (id < first_by_small_id_.size()) [[likely]] {
      return first_by_small_id_[id];
    }
    const auto found = first_by_large_id_.find(id);
    return found == first_by_large_id_.end() ? kNone : found->second;
  }
  uint32_t NextPlace(uint32_t place) const { return next_[place]; }

 private:
  std::vector<SegmentId> sequence_;
  // It is asked once per list entry. Ids are dense at first, and sparse after many updates.
  std::vector<uint32_t> first_by_small_id_;
  std::unordered_map<SegmentId, uint32_t> first_by_large_id_;
  std::vector<uint32_t> next_;
};

// As few segments as can be, such that all the others that stand in both keep their order.
std::vector<SegmentId> MovedSegments(const PlacementOrder& before, const PlacementOrder& after);

}  // namespace refold
