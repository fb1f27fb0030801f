#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "storage/catalog_rows.h"

// The changes family. Per generation, the row (generation, 0, 0) describes the update, and rows
// (generation, range, number) hold its changes in key order: key, old rows, new rows, each sized.
namespace refold {

struct FileCounts {
  uint64_t added = 0;
  uint64_t changed = 0;
  uint64_t removed = 0;
  uint64_t unchanged = 0;
  uint64_t held = 0;

  static void Fields(auto& self, auto&& visit) {
    visit(self.added, self.changed, self.removed, self.unchanged, self.held);
  }
};

// What one update did.
struct UpdateRecord {
  uint64_t generation = 0;
  int64_t committed_at = 0;
  std::string trigger;
  // Its changes were not kept: it was a first run or a rebuild, or they were too many.
  bool reset = false;
  FileCounts files;
  uint64_t bytes_read = 0;
  uint64_t bytes_mapped = 0;
  uint64_t records_mapped = 0;
  uint64_t keys_reduced = 0;
  uint64_t keys_changed = 0;
  // Up to the commit, which holds this record. Merging and reducing are one pass.
  int64_t scan_nanos = 0;
  int64_t map_nanos = 0;
  int64_t reduce_nanos = 0;

  static void Fields(auto& self, auto&& visit) {
    visit(self.generation, self.committed_at, self.trigger, self.reset, self.files, self.bytes_read,
          self.bytes_mapped, self.records_mapped, self.keys_reduced, self.keys_changed,
          self.scan_nanos, self.map_nanos, self.reduce_nanos);
  }
};

// Rows are packed, and empty where the key is absent. The views are padded.
struct Change {
  std::string_view key;
  std::string_view old_rows;
  std::string_view new_rows;
};

struct FeedLimits {
  uint64_t bytes = uint64_t{64} << 20;
  uint64_t generations = 10'000;
};

// The changes of one generation.
class FeedStage {
 public:
  // Stages the changes in one range of keys, for one thread.
  class Range {
   public:
    Range(FeedStage& feed, uint64_t number) : feed_(feed), number_(number + 1) {}
    void Add(const Change& change);
    void Close();

   private:
    void Flush();

    FeedStage& feed_;
    uint64_t number_;
    uint64_t rows_ = 0;
    TableWriter* writer_ = nullptr;
    Buffer row_;
  };

  FeedStage(Transaction& transaction, uint64_t generation, FeedLimits limits)
      : transaction_(transaction), generation_(generation), limits_(limits) {}

  // Gives up on listing this generation's changes.
  void Reset() { reset_ = true; }
  bool is_reset() const { return reset_; }

  // Stages the record, and drops the generations that no longer fit.
  void Finish(UpdateRecord record, const Snapshot& snapshot, Head& head);

 private:
  Transaction& transaction_;
  uint64_t generation_;
  FeedLimits limits_;
  std::atomic<uint64_t> bytes_ = 0;
  std::atomic<bool> reset_ = false;
};

// Absent once it has been dropped.
std::optional<UpdateRecord> ReadUpdateRecord(const Snapshot& snapshot, uint64_t generation);

// Reads the changes of a generation that is not a reset.
class ChangeCursor {
 public:
  ChangeCursor(const Snapshot& snapshot, uint64_t generation, std::string_view bookmark = {});
  // `change` lasts until the next call.
  bool Next(Change& change);
  // Where a cursor on a later snapshot can go on. Empty but between two of the generation's rows.
  std::string Bookmark() const;

 private:
  bool HasAnotherRow() const { return rows_.valid() && rows_.key().starts_with(prefix_); }

  Cursor rows_;
  std::string prefix_;
  Buffer row_;
  ByteReader unread_;
};

}  // namespace refold
