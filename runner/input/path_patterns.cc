#include "runner/input/path_patterns.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "refold/error.h"
#include "storage/base/text.h"

namespace refold {
namespace {

constexpr size_t kMaxPatternParts = 10'000;

bool IsHidden(std::string_view name) { return name.starts_with('.') || name.starts_with('_'); }

bool IsTemporary(std::string_view name) {
  constexpr std::array<std::string_view, 6> kEndings = {".tmp", ".part",       ".swp",
                                                        "~",    ".crdownload", "._COPYING_"};
  return std::ranges::any_of(kEndings, [&](auto ending) { return name.ends_with(ending); });
}

// The innermost "{a,b}" of a glob; empty if it has none.
std::string_view FindChoice(std::string_view glob) {
  for (size_t close = glob.find('}'); close != glob.npos; close = glob.find('}', close + 1)) {
    const size_t open = glob.rfind('{', close);
    if (open != glob.npos && glob.find(',', open) < close) {
      return glob.substr(open, close + 1 - open);
    }
  }
  return {};
}

}  // namespace

bool IsLeftOutByDefault(std::string_view name) { return IsHidden(name) || IsTemporary(name); }

bool HasWildcard(std::string_view text) {
  return text.find_first_of("*?[") != text.npos || !FindChoice(text).empty();
}

void PathPatterns::AddGlob(const std::string& glob) {
  if (parts_.size() > kMaxPatternParts) {
    throw Error("the pattern " + Quoted(glob) + " is one too many; use wildcards for long lists",
                Error::Kind::kUsage);
  }
  if (const std::string_view choice = FindChoice(glob); !choice.empty()) {
    const auto open = static_cast<size_t>(choice.data() - glob.data());
    for (size_t from = 1, to = 0; from < choice.size(); from = to + 1) {
      to = std::min(choice.find(',', from), choice.size() - 1);
      AddGlob(std::string(glob).replace(open, choice.size(), choice.substr(from, to - from)));
    }
    return;
  }
  const size_t first = parts_.size();
  for (const auto& part : std::filesystem::path(glob).relative_path()) {
    if (part != ".") parts_.push_back({part.empty() ? "**" : part.string()});
  }
  if (parts_.size() == first) parts_.push_back({"**"});
  parts_.back().last = true;
  Reach({first}, root_);
}

void PathPatterns::AddFilter(std::string filter) {
  if (filter.find('/') >= filter.size() - 1) filter.insert(0, "**/");
  AddGlob(filter);
}

PathPatterns::Match PathPatterns::Step(Position from, const std::string& name) const {
  const Part& part = parts_[from.part];
  if (!part.any_depth() && fnmatch(part.glob.c_str(), name.c_str(), 0) != 0) return Match::kNone;
  const bool asked_for =
      (!IsHidden(name) || IsHidden(part.glob)) && (!IsTemporary(name) || IsTemporary(part.glob));
  return asked_for ? from.match : Match::kLoose;
}

void PathPatterns::Reach(Position position, Cursor& cursor) const {
  cursor.push_back(position);
  while (parts_[position.part].any_depth() && !parts_[position.part].last) {
    ++position.part;
    cursor.push_back(position);
  }
}

PathPatterns::Cursor PathPatterns::Enter(const Cursor& cursor, const std::string& name) const {
  Cursor inside;
  for (const Position position : cursor) {
    const Part& part = parts_[position.part];
    const Match match = Step(position, name);
    if (match == Match::kNone || (part.last && !part.any_depth())) continue;
    Reach({position.part + (part.any_depth() ? 0 : 1), match}, inside);
  }
  std::ranges::sort(inside);
  inside.erase(std::unique(inside.begin(), inside.end()), inside.end());
  return inside;
}

PathPatterns::Match PathPatterns::Matches(const Cursor& cursor, const std::string& name) const {
  Match best = Match::kNone;
  for (const Position position : cursor) {
    if (parts_[position.part].last) best = std::max(best, Step(position, name));
  }
  return best;
}

PathPatterns::Match PathPatterns::BestBelow(const Cursor& cursor) {
  Match best = Match::kNone;
  for (const Position position : cursor) best = std::max(best, position.match);
  return best;
}

bool PathPatterns::MatchesAllBelow(const Cursor& cursor) const {
  return std::ranges::any_of(cursor, [&](Position position) {
    return parts_[position.part].any_depth() && parts_[position.part].last;
  });
}

}  // namespace refold
