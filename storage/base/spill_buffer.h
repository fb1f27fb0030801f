#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "refold/buffer.h"
#include "storage/base/file.h"

namespace refold {

// Where data goes that may outgrow memory.
struct Scratch {
  std::filesystem::path folder;
  size_t memory_bytes = 0;
};

// Pieces of bytes, in memory up to a limit and in a nameless file beyond it.
class SpillBuffer {
 public:
  struct Piece {
    uint64_t offset = 0;
    size_t size = 0;
  };

  explicit SpillBuffer(Scratch scratch) : scratch_(std::move(scratch)) {}

  // `bytes` is padded.
  Piece Append(std::string_view bytes) {
    if (memory_.size() + bytes.size() > scratch_.memory_bytes) [[unlikely]] {
      Spill();
      if (bytes.size() > kLargePieceBytes) return WriteThrough(bytes);
    }
    const Piece piece{spilled_ + memory_.size(), bytes.size()};
    memory_.SetEnd(CopyPadded(memory_.Reserve(bytes.size()), bytes));
    return piece;
  }

  // Padded, and perhaps in `buffer`. Threads may read at once.
  std::string_view Read(Piece piece, Buffer& buffer) const {
    if (piece.offset < spilled_) [[unlikely]] {
      return ReadSpilled(piece, buffer);
    }
    return {memory_.data() + (piece.offset - spilled_), piece.size};
  }

  void Clear() {
    memory_.Clear();
    if (spilled_ > 0) [[unlikely]] {
      file_ = File();
    }
    spilled_ = 0;
  }

 private:
  static constexpr size_t kLargePieceBytes = size_t{1} << 20;

  void Spill();
  Piece WriteThrough(std::string_view bytes);
  std::string_view ReadSpilled(Piece piece, Buffer& buffer) const;

  Scratch scratch_;
  Buffer memory_;
  File file_;
  uint64_t spilled_ = 0;
};

}  // namespace refold
