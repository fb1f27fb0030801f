#pragma once

#include <string>
#include <vector>

#include "storage/database.h"
#include "storage/page_builder.h"
#include "storage/page_cursor.h"
#include "storage/transaction.h"

namespace refold {

// Moves ascending `splitters` to where pages of the shuffle end between keys, so that each range
// can be edited on its own. The last bound is kEndBound.
std::vector<std::string> AlignToPages(const Snapshot& snapshot,
                                      const std::vector<std::string>& splitters);

// Walks one range of the shuffle, key by ascending key, and stages what changes: a patch for a page
// with few changes, new pages for one with many.
class ShuffleEditor {
 public:
  // `end` is a bound from AlignToPages. An edit is `dense` if it will read most of the pages.
  ShuffleEditor(const Snapshot& snapshot, TableWriter& writer, std::string end, size_t page_bytes,
                bool dense);

  // `key` is padded, and lasts until the next call.
  void SeekKey(std::string_view key) {
    key_ = key;
    if (!open_to_end_) SeekAmongPages();
  }
  // The same key, at another address.
  void set_key(std::string_view key) { key_ = key; }
  // The key's next stored entry, unless there is none up to and including `limit`, if given.
  // Follow it with Keep or Replace.
  const Entry* Peek(const Entry* limit) {
    if (!has_entry_ && ends_key_) return nullptr;
    return PeekAcrossPages(limit);
  }
  void Keep() {
    if (rewriting_) pages_.Add(cursor_.entry());
    has_survivor_ = true;
    has_entry_ = cursor_.Next();
  }
  // With an entry at the same position. A count of 0 removes it.
  void Replace(const Entry& entry) {
    has_entry_ = cursor_.Next();
    Insert(entry);
  }
  // Before the next stored entry. Peek must have been given this entry as its limit.
  void Insert(const Entry& entry) {
    if (!rewriting_) return AddToPatch(entry);
    if (entry.count != 0) pages_.Add(entry);
  }
  // Whether nothing more is stored in the range. All further entries can then be appended.
  bool is_past_stored() const { return open_to_end_; }
  void Append(std::span<const Entry* const> entries) { pages_.Add(entries); }
  void Finish();

 private:
  void SeekAmongPages();
  const Entry* PeekAcrossPages(const Entry* limit);
  void OpenPageAbove(std::string_view position);
  void AddToPatch(const Entry& entry);
  void StartRewriting();

  Cursor rows_;
  TableWriter& writer_;
  std::string end_;
  size_t page_bytes_;
  bool dense_;
  PageBuilder pages_;
  PageBuilder patch_;
  std::string_view key_;
  std::string target_;

  Buffer page_;  // empty past the last stored page
  Buffer bound_;
  bool ends_key_ = true;
  bool open_to_end_ = false;  // nothing more is stored in the range
  PageCursor cursor_;
  bool has_entry_ = false;
  bool has_survivor_ = false;
  bool rewriting_ = false;
  bool bound_written_ = false;
};

}  // namespace refold
