#pragma once

#include <optional>
#include <string_view>

#include "refold/buffer.h"
#include "storage/base/hash.h"

namespace refold {

// Bytes of any length, kept to be compared: themselves up to a limit, and beyond it their digest.
class Capture {
 public:
  explicit Capture(size_t most_bytes) : most_bytes_(most_bytes) {}

  void Clear() {
    bytes_.Clear();
    digester_.reset();
  }
  void Add(std::string_view piece) {
    if (is_whole() && bytes_.size() + piece.size() > most_bytes_) {
      digester_.emplace().Add(bytes_.view());
    }
    digester_ ? digester_->Add(piece) : bytes_.Append(piece);
  }

  bool empty() const { return bytes_.empty() && is_whole(); }
  bool is_whole() const { return !digester_; }
  // The first pieces, as far as they fit.
  std::string_view view() const { return bytes_.view(); }

  bool operator==(const Capture& other) const {
    if (digester_ && other.digester_) return digester_->Finish() == other.digester_->Finish();
    return is_whole() && other.is_whole() && view() == other.view();
  }

 private:
  size_t most_bytes_;
  Buffer bytes_;
  std::optional<Digester> digester_;
};

}  // namespace refold
