#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "refold/buffer.h"

namespace refold {

// Padded text that stays where it is until Clear.
class Arena {
 public:
  // At least `bytes` of room. Fill some, then call SetEnd.
  char* Reserve(size_t bytes) {
    if (bytes >= static_cast<size_t>(limit_ - end_)) [[unlikely]] {
      NextBlock(bytes);
    }
    return end_;
  }
  void SetEnd(char* end) { end_ = end; }

  std::string_view Copy(std::string_view text) {
    char* const start = Reserve(text.size());
    SetEnd(std::ranges::copy(text, start).out);
    return {start, text.size()};
  }

  // Keeps the blocks of the usual size for next time.
  void Clear();

 private:
  void NextBlock(size_t bytes);

  std::vector<Buffer> blocks_;
  size_t used_blocks_ = 0;
  char* end_ = nullptr;
  char* limit_ = nullptr;
};

}  // namespace refold
