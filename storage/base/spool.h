#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include "storage/base/spill_buffer.h"

namespace refold {

// Items in numbered lanes, written and then read in order, within bounded memory. Threads may
// write to different lanes at once.
class Spool {
 public:
  Spool(size_t lanes, const Scratch& scratch);

  // Where to append the lane's next item. No item is split between pieces.
  Buffer& Begin(size_t lane) {
    if (lanes_[lane].last.size() >= piece_bytes_) [[unlikely]] {
      Store(lanes_[lane]);
    }
    return lanes_[lane].last;
  }

  // Optional: frees the memory of a lane that is complete.
  void Close(size_t lane);

  bool empty(size_t lane) const { return lanes_[lane].last.empty() && lanes_[lane].stored.empty(); }
  // Once all writing is done. Pieces are padded.
  void ForEachPiece(size_t lane, const std::function<void(std::string_view)>& visit) const;
  // For a spool of one lane that is read as it is written: hands over the full pieces, and drops
  // them.
  void Drain(const std::function<void(std::string_view)>& visit);
  // Piece `index` of a lane, or nothing after the last. It may be in `scratch`.
  std::string_view Piece(size_t lane, size_t index, Buffer& scratch) const;

 private:
  struct Lane {
    std::vector<SpillBuffer::Piece> stored;
    Buffer last;
  };

  void Store(Lane& lane);

  size_t piece_bytes_;
  std::vector<Lane> lanes_;
  std::mutex mutex_;
  SpillBuffer bytes_;
};

}  // namespace refold
