#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "refold/reducer.h"
#include "storage/base/key_sorter.h"
#include "storage/page_builder.h"

// A store holds one column's share of the emits that become a run. Each kind has:
//
//   Stage(emit, values, mark)   takes a value by the index of its emit; false if it should be a
//                               number and is not
//   KeepStaged(emits)           takes back those of later emits
//   File(ids, keys)             files the staged ones, now that each emit has its key's id
//   Arrange(order)              prepares to write, now that the keys are sorted
//   Write(key, out)             adds the entries of each key in turn
namespace refold {

inline constexpr size_t kPrefetchAhead = 32;

// Where a run's list entries belong.
struct ListPlace {
  uint64_t segment = 0;
  uint64_t first_chunk = 0;
  size_t chunk_bytes = 0;
};

struct KeyOrder {
  std::span<const KeySorter::Place> ids;
  bool id_per_emit = false;  // then equal keys have several; otherwise one
  ListPlace lists;
};

// A distinct key.
struct SortedKey {
  std::string_view text;
  size_t begin = 0;  // its ids in KeyOrder
  size_t end = 0;
  size_t rank = 0;
};

// The value that a column takes of an emit, unless it takes them all. Null if there is none.
inline const Value* FirstValue(std::span<const Value> values) {
  return values.empty() || values[0].is_null() ? nullptr : values.data();
}

inline char MarkOf(const Value& value, char mark_in_text) {
  return value.is_number() ? '.' : mark_in_text;
}

// Puts what is kept by id in key order, before kPrefetchAhead spare places. In a loop of its own,
// many cache misses overlap.
template <typename Item>
void Gather(const std::vector<Item>& by_id, const KeyOrder& order, std::vector<Item>& arranged) {
  arranged.resize(by_id.size() + kPrefetchAhead);
  for (size_t i = 0; i < by_id.size(); ++i) arranged[i] = by_id[order.ids[i].index];
}

// Drops the end of `staged` that belongs to emits from `first_dropped` on.
void DropStaged(auto& staged, size_t first_dropped, size_t filed = 0) {
  while (staged.size() > filed && staged.back().owner >= first_dropped) staged.pop_back();
}

}  // namespace refold
