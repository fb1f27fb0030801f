#include "storage/base/spill_buffer.h"

#include "refold/error.h"

namespace refold {

void SpillBuffer::Spill() {
  if (memory_.empty()) return;
  if (!file_.is_open()) file_ = File::Temporary(scratch_.folder);
  file_.Write(memory_.view());
  spilled_ += memory_.size();
  memory_.Clear();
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
