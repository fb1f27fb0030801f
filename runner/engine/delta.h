#pragma once

#include <map>

#include "runner/engine/placement_order.h"
#include "storage/catalog.h"

namespace refold {

// What some file edits mean for the shuffle.
struct Delta {
  Delta() = default;
  Delta(const ReducerTraits& reducer, const Catalog& catalog, const FileEdits& edits);

  // The change in each segment's number of placements. 0 if only its place in the order changed.
  std::map<SegmentId, int64_t> weights;
  // Only for reducers with lists.
  PlacementOrder before;
  PlacementOrder after;
};

}  // namespace refold
