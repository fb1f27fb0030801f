#include "storage/base/spill_buffer.h"

#include "refold/error.h"

namespace refold {

void SpillBuffer::Spill() {
  if (!memory_.empty()) WriteThrough(memory_.view());
  memory_.Clear();
}

SpillBuffer::Piece SpillBuffer::WriteThrough(std::string_view bytes) {
  if (!file_.is_open()) file_ = File::Temporary(scratch_.folder);
  file_.Write(bytes);
  return {std::exchange(spilled_, spilled_ + bytes.size()), bytes.size()};
}

std::string_view SpillBuffer::ReadSpilled(Piece piece, Buffer& buffer) const {
  buffer.Clear();
  if (file_.ReadAt(piece.offset, buffer.Reserve(piece.size), piece.size) != piece.size) {
    throw Error("a scratch file was cut short; check the disk");
  }
  buffer.Truncate(piece.size);
  return buffer.view();
}

}  // namespace refold
