#pragma once

#include <map>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "storage/catalog_rows.h"

namespace refold {

// Reports damage if the generation `at_least` is not there.
Head ReadCommittedHead(const Snapshot& snapshot, uint64_t at_least);
// In input order.
void ForEachFile(const Snapshot& snapshot, const std::function<void(FileRow&&)>& visit);
void StageSegment(TableWriter& segments, const SegmentRow& segment);

// For Head::identity.
std::string NewIdentity();

// The new row of each file that changes; none if it goes.
using FileEdits = std::map<FileName, std::optional<FileRow>>;

// The head, files and segments, in memory. Threads may read it at once.
class Catalog {
 public:
  Catalog() = default;
  explicit Catalog(const Snapshot& snapshot);

  const Head& head() const { return head_; }
  const std::map<FileName, FileRow>& files() const { return files_; }
  const FileRow* FindFile(const FileName& name) const;

  const SegmentRow& segment(SegmentId id) const;
  const SegmentRow* FindSegment(uint64_t context, const Digest& digest) const;
  // A few of the segments that start so, of those that have a whole opening.
  std::vector<const SegmentRow*> FindByOpening(uint64_t context, uint64_t opening) const;
  SegmentId next_segment_id() const { return next_segment_id_; }
  uint64_t next_run_id() const { return next_run_id_; }
  uint64_t run_bytes() const { return run_bytes_; }

  std::vector<SegmentRow> Segments() const;

  // A segment that no file refers to yet. Unless its row `is_stored`, the next Apply stages that.
  void AddSegment(SegmentRow segment, bool is_stored = true);
  bool has_unstored_segments() const { return !unstored_.empty(); }
  // Those that Apply would remove, ascending.
  std::vector<SegmentId> UnreferencedAfter(const FileEdits& edits) const;

  // Stages the edits and the head, and the removal of segments that no file refers to any more.
  // The catalog shows them at once: discard it if the commit fails.
  void Apply(FileEdits&& edits, Head head, Transaction& transaction);

 private:
  struct Segment {
    SegmentRow row;
    int64_t references = 0;
  };

  void Refer(const FileRow& file, int64_t times);
  void SettleSegments(Transaction& transaction);

  Head head_;
  std::map<FileName, FileRow> files_;
  std::unordered_map<SegmentId, Segment> segments_;
  std::unordered_multimap<uint64_t, const SegmentRow*> by_digest_;
  std::set<std::pair<uint64_t, SegmentId>> by_opening_;
  std::vector<SegmentId> maybe_unreferenced_;
  std::set<SegmentId> unstored_;
  SegmentId next_segment_id_ = 0;
  uint64_t next_run_id_ = 0;
  uint64_t run_bytes_ = 0;
};

}  // namespace refold
