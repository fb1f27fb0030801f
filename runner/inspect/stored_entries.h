#pragma once

#include <map>
#include <memory>

#include "runner/engine/limits.h"
#include "runner/query/key_range.h"
#include "runner/query/view.h"

// The only ways in which inspection reads stored entries.
namespace refold {

// Entries in stored order.
class Entries {
 public:
  virtual ~Entries() = default;
  // Null after the last. It lasts until the next call.
  virtual const Entry* Next() = 0;
};

std::unique_ptr<Entries> ShuffleEntries(const View& view, const KeyRange& range);

// How often each live segment stands in the files.
std::map<SegmentId, int64_t> PlacementsOf(const Catalog& catalog);

// The sum of some segments' runs, each taken as often as its weight says.
std::unique_ptr<Entries> RunEntries(const View& view, const Catalog& catalog,
                                    const std::map<SegmentId, int64_t>& weights,
                                    const KeyRange& range, const Limits& limits);

// Walks entries key by key.
//
//   while (keys.NextKey()) while (const Entry* entry = keys.NextEntry()) Use(*entry);
class KeyWalk {
 public:
  explicit KeyWalk(std::unique_ptr<Entries> entries)
      : entries_(std::move(entries)), next_(entries_->Next()) {}

  bool NextKey();
  // Null after the key's last.
  const Entry* NextEntry();
  // Padded.
  std::string_view key() const { return key_.view(); }

 private:
  std::unique_ptr<Entries> entries_;
  const Entry* next_;
  bool next_was_given_ = false;
  Buffer key_;
};

}  // namespace refold
