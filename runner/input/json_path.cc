#include "runner/input/json_path.h"

#include <re2/re2.h>

#include <algorithm>
#include <functional>

#include "runner/input/record_format.h"
#include "storage/base/text.h"

namespace refold {
namespace {

// `label` tells what a branch's key stands for.
template <typename Key>
PathTree& Branch(std::vector<std::pair<Key, PathTree>>& branches, const auto& step, auto label) {
  const auto found = std::ranges::find(
      branches, step, [&](const auto& branch) { return std::invoke(label, branch.first); });
  return found != branches.end() ? found->second : branches.emplace_back(step, PathTree()).second;
}

}  // namespace

JsonPath JsonPath::Parse(std::string_view text, const std::string& place) {
  static const RE2 kIndex(R"(\.?\[(\d{1,9})\])");
  static const RE2 kBareKey(R"(\.([^."\[\]]+))");
  static const RE2 kQuotedKey(R"re(\."((?:[^"\\]|\\.)*)")re");
  static const RE2 kEscape(R"(\\(.))");

  JsonPath path{.from_line = text == "$" || text.starts_with("$.") || text.starts_with("$[")};
  std::string dotted(text.substr(path.from_line ? 1 : 0));
  if (!dotted.starts_with('.')) dotted.insert(0, 1, '.');
  if (dotted == ".") return path;
  for (re2::StringPiece rest(dotted); !rest.empty();) {
    size_t index = 0;
    std::string key;
    if (RE2::Consume(&rest, kIndex, &index)) {
      path.steps.emplace_back(index);
    } else if (RE2::Consume(&rest, kBareKey, &key)) {
      path.steps.emplace_back(key);
    } else if (RE2::Consume(&rest, kQuotedKey, &key)) {
      RE2::GlobalReplace(&key, kEscape, R"(\1)");
      path.steps.emplace_back(key);
    } else {
      FailInSpec(place, Quoted(text) + R"( is not a JSON path; write one such as a."b.c"[0], )" +
                            "and use input.each for all the elements of an array");
    }
    if (path.steps.size() > kMaxJsonDepth) {
      FailInSpec(place, "the path is past the limit of " + Counted(kMaxJsonDepth, "level"));
    }
  }
  return path;
}

void PathTree::Add(const JsonPath& path, size_t slot) {
  PathTree* node = this;
  for (const JsonPath::Step& step : path.steps) {
    node->slots_below_.push_back(slot);
    const auto* key = std::get_if<std::string>(&step);
    node = key != nullptr ? &Branch(node->members_, *key, &Buffer::view)
                          : &Branch(node->elements_, std::get<size_t>(step), std::identity());
  }
  node->slots_.push_back(slot);
}

}  // namespace refold
