#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "storage/packed_rows.h"

namespace refold {

// The catalog's segments, and how many times files refer to each. Threads may read it at once.
class SegmentTable {
 public:
  SegmentTable();
  explicit SegmentTable(const Snapshot& snapshot);
  SegmentTable(SegmentTable&&) noexcept;
  SegmentTable& operator=(SegmentTable&&) noexcept;
  ~SegmentTable();

  SegmentRow Get(SegmentId id) const;
  std::optional<SegmentId> Find(uint64_t context, const Digest& digest) const;
  // A few of the segments that start so, of those that have a whole opening.
  std::vector<SegmentRow> FindByOpening(uint64_t context, uint64_t opening) const;
  std::vector<SegmentRow> All() const;

  SegmentId next_id() const { return next_id_; }
  uint64_t next_run_id() const { return next_run_id_; }
  uint64_t run_bytes() const { return run_bytes_; }

  // Segments that no file refers to yet, with ids from next_id(). Unless their rows `are_stored`,
  // the next Settle stages those.
  void Add(std::vector<SegmentRow> segments, bool are_stored = true);
  bool has_unstored() const { return !unstored_.empty(); }

  void Refer(const FileRow& file, int32_t times);
  // Those that no file would refer to after these `changes` in references, ascending.
  std::vector<SegmentId> UnreferencedAfter(std::map<SegmentId, int64_t> changes) const;
  // Removes those that no file refers to, with their runs, and stages that.
  void Settle(Transaction& transaction);

 private:
  class Index;
  struct Entry {
    SegmentId id = 0;
    int64_t references = 0;
    PackedSegment row;
  };

  size_t PlaceOf(SegmentId id) const;
  void Append(const SegmentRow& segment, PackedSegment packed);

  std::vector<Entry> entries_;  // by id
  std::unique_ptr<Index> index_;
  std::vector<SegmentId> unstored_;  // ascending
  size_t unreferenced_ = 0;
  SegmentId next_id_ = 0;
  uint64_t next_run_id_ = 0;
  uint64_t run_bytes_ = 0;
};

void StageSegment(TableWriter& segments, const SegmentRow& segment);

}  // namespace refold
