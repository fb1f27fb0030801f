#include "storage/base/spool.h"

#include <algorithm>

namespace refold {
namespace {

constexpr size_t kLeastPieceBytes = 256;
constexpr size_t kMostPieceBytes = size_t{128} << 10;

}  // namespace

Spool::Spool(size_t lanes, const Scratch& scratch)
    : piece_bytes_(std::clamp(scratch.memory_bytes / lanes / 4, kLeastPieceBytes, kMostPieceBytes)),
      lanes_(lanes),
      bytes_({scratch.folder, scratch.memory_bytes / 4}) {}

void Spool::Store(Lane& lane) {
  const std::lock_guard lock(mutex_);
  lane.stored.push_back(bytes_.Append(lane.last.view()));
  lane.last.Clear();
}

void Spool::Close(size_t lane) {
  if (!lanes_[lane].last.empty()) Store(lanes_[lane]);
  Buffer().swap(lanes_[lane].last);
}

std::string_view Spool::Piece(size_t lane, size_t index, Buffer& scratch) const {
  const std::vector<SpillBuffer::Piece>& stored = lanes_[lane].stored;
  if (index < stored.size()) return bytes_.Read(stored[index], scratch);
  return index == stored.size() ? lanes_[lane].last.view() : std::string_view();
}

void Spool::Drain(const std::function<void(std::string_view)>& visit) {
  Buffer scratch;
  for (const SpillBuffer::Piece piece : lanes_.front().stored) visit(bytes_.Read(piece, scratch));
  lanes_.front().stored.clear();
  bytes_.Clear();
}

void Spool::ForEachPiece(size_t lane, const std::function<void(std::string_view)>& visit) const {
  Buffer scratch;
  for (size_t index = 0;; ++index) {
    const std::string_view piece = Piece(lane, index, scratch);
    if (piece.empty()) return;
    visit(piece);
  }
}

}  // namespace refold
