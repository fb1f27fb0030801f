#pragma once

#include <utility>
#include <vector>

#include "runner/engine/placement_order.h"
#include "storage/catalog.h"

namespace refold {

// What some file edits mean for the shuffle.
struct Delta {
  using Weights = std::vector<std::pair<SegmentId, int64_t>>;  // by id

  Delta() = default;
  Delta(const ReducerTraits& reducer, const Catalog& catalog, const FileEdits& edits);

  // The change in each segment's number of placements. 0 if only its place in the order changed.
  Weights weights;
  // Only for reducers with lists.
  PlacementOrder before;
  PlacementOrder after;
};

}  // namespace refold
