#pragma once

#include <vector>

#include "refold/group.h"
#include "runner/engine/placement_order.h"
#include "storage/base/spill_buffer.h"
#include "storage/page.h"

namespace refold {

// Gathers one key's entries from the shuffle into a Group.
class GroupBuffer final : public Group {
 public:
  // With `totals_only`, bags and lists are counted but cannot be read.
  GroupBuffer(size_t columns, const PlacementOrder& order, Scratch scratch,
              bool totals_only = false);

  // `key` must last until the next call.
  void Begin(std::string_view key) {
    key_ = key;
    empty_ = true;
    for (Totals& totals : totals_) {
      totals.count = 0;
      totals.distinct = 0;
      totals.sum.Clear();
    }
    if (has_pieces_) ClearPieces();
  }

  void set_key(std::string_view key) { key_ = key; }

  // In stored order.
  void Add(const Entry& entry) {
    if (entry.column >= totals_.size()) ThrowDamaged("an entry is in no column");
    empty_ = false;
    Totals& totals = totals_[entry.column];
    totals.count += entry.count;
    if (entry.is_total()) {
      if (!entry.payload.empty()) totals.sum.AddEncoded(entry.payload);
      return;
    }
    ++totals.distinct;
    if (!totals_only_) entry.is_list() ? AddListChunk(entry) : AddBagValue(entry);
  }

  // Makes it readable.
  void End() {
    if (has_pieces_) ArrangePieces();
  }

  bool empty() const { return empty_; }
  std::string_view Piece(size_t column, size_t index, Buffer& scratch) const override;

 private:
  struct PlacedPiece {
    uint32_t place;
    SpillBuffer::Piece bytes;
  };

  void AddListChunk(const Entry& entry);
  void AddBagValue(const Entry& entry);
  void EndBagPiece();
  void ArrangePieces();
  void ClearPieces();

  const PlacementOrder& order_;
  bool totals_only_;
  bool empty_ = true;
  bool has_pieces_ = false;
  SpillBuffer bytes_;
  std::vector<std::vector<PlacedPiece>> pieces_;  // by column
  Buffer bag_piece_;
  size_t bag_column_ = 0;
};

}  // namespace refold
