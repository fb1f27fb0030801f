#pragma once

#include <deque>
#include <functional>
#include <set>
#include <span>
#include <vector>

#include "storage/segment_table.h"

namespace refold {

// Reports damage if the generation `at_least` is not there.
Head ReadCommittedHead(const Snapshot& snapshot, uint64_t at_least);
// In input order.
void ForEachFile(const Snapshot& snapshot, const std::function<void(FileRow&&)>& visit);

// For Head::identity.
std::string NewIdentity();

struct FileEdit {
  const PackedFile* before = nullptr;  // in the catalog; null if the file is new
  PackedFile after;                    // empty if it goes

  FileNameView name() const { return (after ? after : *before).name(); }
};

// In input order.
using FileEdits = std::deque<FileEdit>;

// The head, files and segments, in memory. Threads may read it at once.
class Catalog {
 public:
  Catalog() = default;
  explicit Catalog(const Snapshot& snapshot);

  const Head& head() const { return head_; }

  // In input order. They stay where they are until Apply.
  std::span<const PackedFile> files() const { return files_; }
  std::span<const PackedFile> FilesOf(uint32_t input) const;
  const PackedFile* FindFile(const FileName& name) const;
  // The held and the pending ones, in input order.
  void ForEachTroubledFile(const std::function<void(FileRow&&)>& visit) const;
  // The file that `edit` replaces or goes before, as an index into files().
  size_t PlaceOf(const FileEdit& edit) const;
  // Of all files together.
  uint64_t path_bytes() const { return path_bytes_; }

  const SegmentTable& segments() const { return segments_; }
  SegmentRow segment(SegmentId id) const { return segments_.Get(id); }
  // See SegmentTable::Add.
  void AddSegments(std::vector<SegmentRow> segments, bool are_stored = true);
  // Those that Apply would remove, ascending.
  std::vector<SegmentId> UnreferencedAfter(const FileEdits& edits) const;

  // Stages the edits and the head, and the removal of segments that no file refers to any more.
  // The catalog shows them at once: discard it if the commit fails.
  void Apply(FileEdits&& edits, Head head, Transaction& transaction);

 private:
  size_t LowerBound(FileNameView name) const;
  // Counts a file in, or with -1 out. Returns its state.
  FileRow::State Count(const PackedFile& file, int32_t times);
  void Replace(FileEdits edits);

  Head head_;
  std::vector<PackedFile> files_;
  std::set<FileName> troubled_;
  uint64_t path_bytes_ = 0;
  SegmentTable segments_;
};

}  // namespace refold
