#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace refold {

// Whether a name is hidden or temporary, and so left out unless a pattern asks for it.
bool IsLeftOutByDefault(std::string_view name);

bool HasWildcard(std::string_view text);

// A set of globs, matched name by name while a walk goes down the folders.
class PathPatterns {
 public:
  enum class Match : uint8_t {
    kNone,
    kLoose,     // but only by way of a name that is left out by default, as `*` matches `.git`
    kExplicit,  // any such name was asked for, as by `_*` or `*.tmp`
  };

  // A part of a pattern that the next name may match.
  struct Position {
    size_t part = 0;
    Match match = Match::kExplicit;

    auto operator<=>(const Position&) const = default;
  };
  using Cursor = std::vector<Position>;

  // A glob that starts at the root.
  void AddGlob(const std::string& glob);
  // An `include` or `exclude`: without a slash inside, it matches at any depth, and with one at
  // its end, everything in such a folder.
  void AddFilter(std::string filter);

  bool empty() const { return parts_.empty(); }
  const Cursor& root() const { return root_; }

  // The cursor inside the folder `name`.
  Cursor Enter(const Cursor& cursor, const std::string& name) const;
  Match Matches(const Cursor& cursor, const std::string& name) const;
  // The best that anything below the cursor's folder can match.
  static Match BestBelow(const Cursor& cursor);
  bool MatchesAllBelow(const Cursor& cursor) const;

 private:
  struct Part {
    std::string glob;
    bool last = false;

    bool any_depth() const { return glob == "**"; }
  };

  Match Step(Position from, const std::string& name) const;
  void Reach(Position position, Cursor& cursor) const;

  std::vector<Part> parts_;
  Cursor root_;
};

}  // namespace refold
