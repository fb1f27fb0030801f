#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "refold/buffer.h"
#include "storage/base/bytes.h"

namespace refold {

inline constexpr size_t kMaxJsonDepth = 128;

// Such as `a."b.c"[0]`. "." is the value itself.
struct JsonPath {
  using Step = std::variant<std::string, size_t>;  // a key, or an index from 0

  bool from_line = false;  // it starts with "$": at the line's value, even under `each`
  std::vector<Step> steps;

  // Throws a usage Error that starts with `place`.
  static JsonPath Parse(std::string_view text, const std::string& place);
};

// Paths merged into a tree, so that one pass over a document finds them all.
class PathTree {
 public:
  // The value at the end of the path goes to `slot`.
  void Add(const JsonPath& path, size_t slot);

  // Null if no path goes there. `key` is padded.
  const PathTree* Member(std::string_view key) const {
    for (const auto& [name, below] : members_) {
      if (name.size() == key.size() && CommonPrefix(name.view(), key) == key.size()) return &below;
    }
    return nullptr;
  }
  const PathTree* Element(size_t index) const {
    for (const auto& [position, below] : elements_) {
      if (position == index) return &below;
    }
    return nullptr;
  }

  bool has_members() const { return !members_.empty(); }
  const std::vector<size_t>& slots() const { return slots_; }
  const std::vector<size_t>& slots_below() const { return slots_below_; }

 private:
  std::vector<std::pair<Buffer, PathTree>> members_;
  std::vector<std::pair<size_t, PathTree>> elements_;
  std::vector<size_t> slots_;
  std::vector<size_t> slots_below_;
};

}  // namespace refold
