#include "runner/engine/group_buffer.h"

#include <algorithm>

namespace refold {
namespace {

constexpr size_t kBagPieceBytes = size_t{32} << 10;

}  // namespace

GroupBuffer::GroupBuffer(size_t columns, const PlacementOrder& order, Scratch scratch,
                         bool totals_only)
    : order_(order), totals_only_(totals_only), bytes_(std::move(scratch)), pieces_(columns) {
  totals_.resize(columns);
}

void GroupBuffer::AddListChunk(const Entry& entry) {
  has_pieces_ = true;
  const SpillBuffer::Piece bytes = bytes_.Append(entry.payload);
  int64_t places = 0;
  for (uint32_t place = order_.FirstPlace(SegmentOfSubkey(entry.subkey));
       place != PlacementOrder::kNone; place = order_.NextPlace(place), ++places) {
    pieces_[entry.column].emplace_back() = {place, {bytes.offset, bytes.size}};
  }
  if (places != entry.count) ThrowDamaged("a list does not match the files");
}

void GroupBuffer::AddBagValue(const Entry& entry) {
  has_pieces_ = true;
  if (entry.column != bag_column_ || bag_piece_.size() >= kBagPieceBytes) EndBagPiece();
  bag_column_ = entry.column;
  char* out =
      PutVarint(bag_piece_.Reserve(2 * kMaxVarintBytes + entry.subkey.size()), entry.subkey.size());
  bag_piece_.SetEnd(PutVarint(CopyPadded(out, entry.subkey), static_cast<uint64_t>(entry.count)));
}

void GroupBuffer::EndBagPiece() {
  if (bag_piece_.empty()) return;
  pieces_[bag_column_].push_back({0, bytes_.Append(bag_piece_.view())});
  bag_piece_.Clear();
}

void GroupBuffer::ArrangePieces() {
  EndBagPiece();
  const auto before = [](const PlacedPiece& a, const PlacedPiece& b) {
    return a.place != b.place ? a.place < b.place : a.bytes.offset < b.bytes.offset;
  };
  for (std::vector<PlacedPiece>& pieces : pieces_) {
    if (!std::ranges::is_sorted(pieces, before)) std::ranges::sort(pieces, before);
  }
}

void GroupBuffer::ClearPieces() {
  for (std::vector<PlacedPiece>& pieces : pieces_) pieces.clear();
  bytes_.Clear();
  bag_piece_.Clear();
  has_pieces_ = false;
}

std::string_view GroupBuffer::Piece(size_t column, size_t index, Buffer& scratch) const {
  const std::vector<PlacedPiece>& pieces = pieces_[column];
  return index < pieces.size() ? bytes_.Read(pieces[index].bytes, scratch) : std::string_view();
}

}  // namespace refold
