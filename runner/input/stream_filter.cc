#include "runner/input/stream_filter.h"

#include <algorithm>

namespace refold {
namespace {

constexpr size_t kPieceBytes = size_t{128} << 10;
constexpr size_t kMaxStepBytes = size_t{1} << 30;  // the libraries count in 32 bits

}  // namespace

size_t StreamFilter::Read(char* out, size_t size) {
  size_t done = 0;
  while (done < size && more_) {
    if (unread_.empty()) {
      char* piece = piece_.Reserve(kPieceBytes);
      unread_ = {piece, source_->Read(piece, kPieceBytes)};
    }
    std::span<char> room(out + done, std::min(size - done, kMaxStepBytes));
    more_ = Convert(unread_, room);
    done = static_cast<size_t>(room.data() - out);
  }
  return done;
}

uint64_t StreamFilter::Skip(uint64_t size) {
  Buffer scratch;
  uint64_t done = 0;
  while (done < size && more_) {
    done += Read(scratch.Reserve(kPieceBytes), std::min<uint64_t>(size - done, kPieceBytes));
  }
  return done;
}

}  // namespace refold
