#include "storage/segment_table.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <mutex>

#include "storage/base/archive.h"

namespace refold {

// From a hash of a segment's digest, and one of its opening, to its id. Segments that share a hash
// take the next few; any more are left out, which costs no more than mapping their text again.
class SegmentTable::Index {
 public:
  static uint64_t ByDigest(uint64_t context, const Digest& digest) { return context ^ digest.low; }
  static uint64_t ByOpening(uint64_t context, uint64_t opening) { return context ^ opening; }

  // An update that reads no file never asks, so it is filled on first use.
  const Index& Of(const std::vector<Entry>& entries) {
    std::call_once(filled_once_, [&] {
      is_filled_ = true;
      ids_.reserve(2 * entries.size());
      for (const Entry& entry : entries) Add(entry.row.Unpack());
    });
    return *this;
  }

  void Add(const SegmentRow& segment) {
    if (!is_filled_) return;
    ForEachHash(segment, [&](uint64_t hash) {
      for (uint64_t i = 0; i < kMostSharing && !ids_.try_emplace(hash + i, segment.id).second;) ++i;
    });
  }

  void Remove(const SegmentRow& segment) {
    ForEachHash(segment, [&](uint64_t hash) {
      for (uint64_t i = 0; i < kMostSharing; ++i) {
        const auto found = ids_.find(hash + i);
        if (found != ids_.end() && found->second == segment.id) ids_.erase(found);
      }
    });
  }

  // The caller checks them.
  void ForEachCandidate(uint64_t hash, const auto& visit) const {
    for (uint64_t i = 0; i < kMostSharing; ++i) {
      if (const auto found = ids_.find(hash + i); found != ids_.end()) visit(found->second);
    }
  }

 private:
  static constexpr uint64_t kMostSharing = 4;

  static void ForEachHash(const SegmentRow& segment, const auto& visit) {
    visit(ByDigest(segment.context, segment.digest));
    if (segment.bytes < SegmentRow::kOpeningBytes) return;
    visit(ByOpening(segment.context, segment.opening));
  }

  std::once_flag filled_once_;
  bool is_filled_ = false;
  boost::unordered_flat_map<uint64_t, SegmentId> ids_;
};

void StageSegment(TableWriter& segments, const SegmentRow& segment) {
  segments.Put(NumericKey(segment.id), archive::Encode(segment).view());
}

SegmentTable::SegmentTable() : index_(std::make_unique<Index>()) {}
SegmentTable::SegmentTable(SegmentTable&&) noexcept = default;
SegmentTable& SegmentTable::operator=(SegmentTable&&) noexcept = default;
SegmentTable::~SegmentTable() = default;

SegmentTable::SegmentTable(const Snapshot& snapshot) : SegmentTable() {
  Cursor rows = snapshot.Open(Family::kSegments, /*bulk=*/true);
  for (rows.Seek(""); rows.valid(); rows.Next()) {
    Append(archive::Decode<SegmentRow>(rows.value()), PackedSegment(rows.value()));
  }
}

size_t SegmentTable::PlaceOf(SegmentId id) const {
  // Ids are dense until segments go.
  if (id < entries_.size() && entries_[id].id == id) return id;
  const auto found = std::ranges::lower_bound(entries_, id, {}, &Entry::id);
  if (found == entries_.end() || found->id != id) ThrowDamaged("a segment is missing");
  return static_cast<size_t>(found - entries_.begin());
}

SegmentRow SegmentTable::Get(SegmentId id) const { return entries_[PlaceOf(id)].row.Unpack(); }

std::optional<SegmentId> SegmentTable::Find(uint64_t context, const Digest& digest) const {
  std::optional<SegmentId> found;
  index_->Of(entries_).ForEachCandidate(Index::ByDigest(context, digest), [&](SegmentId id) {
    const SegmentRow segment = Get(id);
    if (!found && segment.context == context && segment.digest == digest) found = id;
  });
  return found;
}

std::vector<SegmentRow> SegmentTable::FindByOpening(uint64_t context, uint64_t opening) const {
  std::vector<SegmentRow> found;
  index_->Of(entries_).ForEachCandidate(Index::ByOpening(context, opening),
                                        [&](SegmentId id) { found.push_back(Get(id)); });
  return found;
}

std::vector<SegmentRow> SegmentTable::All() const {
  std::vector<SegmentRow> rows;
  rows.reserve(entries_.size());
  for (const Entry& entry : entries_) rows.push_back(entry.row.Unpack());
  return rows;
}

void SegmentTable::Append(const SegmentRow& segment, PackedSegment packed) {
  if (segment.id < next_id_) ThrowDamaged("its segments are out of order");
  entries_.push_back({.id = segment.id, .row = std::move(packed)});
  index_->Add(segment);
  ++unreferenced_;
  next_id_ = segment.id + 1;
  for (const StoredRun& run : segment.runs) {
    next_run_id_ = std::max(next_run_id_, run.id + 1);
    run_bytes_ += run.stored_bytes();
  }
}

void SegmentTable::Add(std::vector<SegmentRow> segments, bool are_stored) {
  std::ranges::sort(segments, {}, &SegmentRow::id);
  for (const SegmentRow& segment : segments) {
    Append(segment, PackedSegment(segment));
    if (!are_stored) unstored_.push_back(segment.id);
  }
}

void SegmentTable::Refer(const FileRow& file, int32_t times) {
  for (const std::vector<SegmentId>* ids : {&file.segments, &file.spare}) {
    for (const SegmentId id : *ids) {
      int64_t& references = entries_[PlaceOf(id)].references;
      if (references == 0) --unreferenced_;
      references += times;
      if (references == 0) ++unreferenced_;
    }
  }
}

std::vector<SegmentId> SegmentTable::UnreferencedAfter(std::map<SegmentId, int64_t> changes) const {
  std::vector<SegmentId> unreferenced;
  for (const Entry& entry : entries_) {
    const auto change = changes.extract(entry.id);
    if (entry.references + (change ? change.mapped() : 0) == 0) unreferenced.push_back(entry.id);
  }
  return unreferenced;
}

void SegmentTable::Settle(Transaction& transaction) {
  if (unreferenced_ == 0 && unstored_.empty()) return;
  TableWriter& rows = transaction.NewWriter(Family::kSegments);
  std::vector<StoredRun> runs;
  for (const Entry& entry : entries_) {
    if (entry.references == 0) {
      const SegmentRow segment = entry.row.Unpack();
      rows.Delete(NumericKey(entry.id));
      runs.insert(runs.end(), segment.runs.begin(), segment.runs.end());
      index_->Remove(segment);
    } else if (std::ranges::binary_search(unstored_, entry.id)) {
      rows.Put(NumericKey(entry.id), entry.row.bytes());
    }
  }
  std::erase_if(entries_, [](const Entry& entry) { return entry.references == 0; });
  unreferenced_ = 0;
  unstored_ = {};
  run_bytes_ -= DeleteRuns(std::move(runs), transaction);
}

}  // namespace refold
