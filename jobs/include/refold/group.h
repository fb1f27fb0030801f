#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "refold/buffer.h"
#include "refold/decimal.h"

namespace refold {

// Everything that was emitted for one key, by column. Bags and lists are read through cursors,
// as often as needed: they may be larger than memory.
class Group {
 public:
  struct Totals {
    int64_t count = 0;     // total, bag: values, with repeats
    int64_t distinct = 0;  // bag: different values; list: above 0 unless it is empty
    Sum sum;               // total of numbers
  };

  // Encoded: see KeyReader and RowWriter::AddKey.
  std::string_view key() const { return key_; }
  const Totals& operator[](size_t column) const { return totals_[column]; }

  // For the cursors: piece `index` of a column, or nothing after the last. It may be in `scratch`.
  virtual std::string_view Piece(size_t column, size_t index, Buffer& scratch) const = 0;

 protected:
  ~Group() = default;

  std::string_view key_;
  std::vector<Totals> totals_;
};

// Reads a list in input order.
class ListCursor {
 public:
  ListCursor(const Group& group, size_t column) : group_(&group), column_(column) {}

  // `value` is padded, and valid until the next call.
  bool Next(std::string_view& value) {
    if (piece_.done()) {
      piece_ = ByteReader(group_->Piece(column_, next_piece_++, scratch_));
      if (piece_.done()) return false;
    }
    value = piece_.Sized();
    return true;
  }

 protected:
  ByteReader piece_;

 private:
  const Group* group_;
  size_t column_;
  size_t next_piece_ = 0;
  Buffer scratch_;
};

// Reads a bag in ascending order. Each value is an encoded key of one part.
class BagCursor : private ListCursor {
 public:
  using ListCursor::ListCursor;

  bool Next(std::string_view& value, int64_t& count) {
    if (!ListCursor::Next(value)) return false;
    count = static_cast<int64_t>(piece_.Varint());
    return true;
  }
};

}  // namespace refold
