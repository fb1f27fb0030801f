#include "runner/engine/range_splitter.h"

#include <cmath>

#include "storage/results.h"

namespace refold {
namespace {

// Below this, opening and storing a range costs more than mapping it.
constexpr uint64_t kLeastFullBytes = 8192;

uint64_t FullKeys(const View& view, uint64_t most_ranges) {
  const auto keys = static_cast<uint64_t>(view.head().keys);
  return 1 + std::max(static_cast<uint64_t>(std::sqrt(keys)) / 16, keys / most_ranges);
}

}  // namespace

RangeSplitter::RangeSplitter(const View& view, uint64_t most_ranges)
    : family_(ResultFamily(view.job())),
      rows_(view.shards(), family_, "", /*bulk=*/false),
      full_keys_(FullKeys(view, most_ranges)),
      full_bytes_(std::max(kLeastFullBytes, view.shards().UsageOf(family_).bytes / most_ranges)) {}

const std::vector<RangeSplitter::Part>& RangeSplitter::Split(const KeyRange& range) {
  parts_.assign(1, {range.from});
  rows_.Seek(range.from);
  family_ == Family::kShuffle ? AddPages(range) : AddResults(range);
  if (parts_.size() > 1 && !IsFull(parts_.back())) {
    const uint64_t rest = parts_.back().stored_bytes;
    parts_.pop_back();
    parts_.back().stored_bytes += rest;
  }
  return parts_;
}

void RangeSplitter::AddPages(const KeyRange& range) {
  std::string_view bound;
  std::string_view page;
  for (bool between_keys = true; rows_.Next(bound, page); between_keys = PageEndsKey(page)) {
    const bool may_end_here = bound >= range.to;
    page_.Open(page);
    for (bool first = true; page_.Next(); first = false) {
      const std::string_view key = page_.entry().key;
      if (may_end_here && key >= range.to) return;
      if (parts_.back().stored_bytes == 0 && key < range.from) continue;
      Add(key, first ? between_keys : page_.starts_key(),
          static_cast<size_t>(page_.end() - page_.start()));
    }
  }
}

void RangeSplitter::AddResults(const KeyRange& range) {
  std::string_view row_key;
  for (std::string_view piece; rows_.Next(row_key, piece);) {
    const ResultRowKey row = ResultRowKey::Parse(row_key);
    if (row.key >= range.to) return;
    Add(row.key, row.piece == 0, row_key.size() + piece.size());
  }
}

inline void RangeSplitter::Add(std::string_view key, bool starts_key, size_t bytes) {
  if (starts_key && IsFull(parts_.back())) parts_.push_back({std::string(key)});
  parts_.back().keys += starts_key ? 1 : 0;
  parts_.back().stored_bytes += bytes;
}

inline bool RangeSplitter::IsFull(const Part& part) const {
  return part.keys >= full_keys_ || part.stored_bytes >= full_bytes_;
}

}  // namespace refold
