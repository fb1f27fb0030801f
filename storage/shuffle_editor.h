#pragma once

#include <string>
#include <vector>

#include "storage/database.h"
#include "storage/page.h"
#include "storage/transaction.h"

namespace refold {

// Moves ascending `splitters` to where pages of the shuffle end between keys, so that each range
// can be edited on its own. The last bound is kEndBound.
std::vector<std::string> AlignToPages(const Snapshot& snapshot,
                                      const std::vector<std::string>& splitters);

// Walks one range of the shuffle, key by ascending key, and stages the pages that it changes.
class ShuffleEditor {
 public:
  // `end` is a bound from AlignToPages.
  ShuffleEditor(const Snapshot& snapshot, TableWriter& writer, std::string end, size_t page_bytes);

  // `key` is padded, and lasts until the next call.
  void SeekKey(std::string_view key);
  // The key's next stored entry, unless there is none up to and including `limit`, if given.
  // Follow it with Keep or Drop.
  const Entry* Peek(const Entry* limit) {
    if (!has_entry_ && ends_key_) return nullptr;
    return PeekAcrossPages(limit);
  }
  void Keep();
  void Drop();
  // Before the next stored entry. Peek must have been given this entry as its limit.
  void Insert(const Entry& entry) {
    if (!changed_) StartChange();
    builder_.Add(entry);
  }
  void Finish();

 private:
  const Entry* PeekAcrossPages(const Entry* limit);
  void OpenPageAbove(std::string_view position);
  void StartChange();

  Cursor rows_;
  TableWriter& writer_;
  std::string end_;
  size_t page_bytes_;
  PageBuilder builder_;
  std::string_view key_;

  Buffer page_;  // empty past the last stored page
  Buffer bound_;
  bool ends_key_ = true;
  PageCursor cursor_;
  bool has_entry_ = false;
  size_t entries_passed_ = 0;
  bool changed_ = false;
  bool bound_written_ = false;
};

}  // namespace refold
