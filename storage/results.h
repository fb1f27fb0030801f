#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "storage/catalog_rows.h"

// The results family, for reducers that store their rows. A key's packed rows are in pieces, at
// key | 00 | piece (4 bytes, big-endian, from 0). Its counters, if any, come last.
namespace refold {

struct ResultRowKey {
  static constexpr uint64_t kCounters = 0xFFFFFFFF;

  std::string_view key;
  uint64_t piece = 0;

  static ResultRowKey Parse(std::string_view row_key);
  bool is_counters() const { return piece == kCounters; }
};

// Replaces the results of keys, in ascending order.
class ResultEditor {
 public:
  ResultEditor(const Snapshot& snapshot, TableWriter& writer);

  // Hands the key's stored rows to `old_rows`, and returns its stored counters.
  Counters Begin(std::string_view key, const std::function<void(std::string_view)>& old_rows);
  void AddRows(std::string_view packed);
  void End(const Counters& counters);

 private:
  const std::string& RowKey(uint64_t piece);

  Cursor rows_;
  bool past_last_row_ = false;
  TableWriter& writer_;
  std::string row_key_;
  size_t prefix_size_ = 0;
  uint64_t old_pieces_ = 0;
  uint64_t new_pieces_ = 0;
  bool had_counters_ = false;
};

}  // namespace refold
