#include "runner/input/file_selection.h"

namespace refold {
namespace {

using Match = PathPatterns::Match;

// Both must match, and either may ask for a name that is left out by default.
bool Selected(Match glob, Match include) {
  return std::min(glob, include) != Match::kNone && std::max(glob, include) == Match::kExplicit;
}

}  // namespace

FileSelection::FileSelection(const InputSpec& input, const std::string& glob) {
  glob_.AddGlob(glob);
  for (const std::string& filter : input.include) include_.AddFilter(filter);
  if (include_.empty()) include_.AddGlob("**");
  for (const std::string& filter : input.exclude) exclude_.AddFilter(filter);
}

bool FileSelection::TakesFile(const Place& place, const std::string& name) const {
  return !name.ends_with(".refold.tmp") &&  // a FileReplacement under way
         exclude_.Matches(place.exclude, name) == Match::kNone &&
         Selected(glob_.Matches(place.glob, name), include_.Matches(place.include, name));
}

std::optional<FileSelection::Place> FileSelection::Enter(const Place& place,
                                                         const std::string& name) const {
  if (exclude_.Matches(place.exclude, name) != Match::kNone) return {};
  Place inside = {glob_.Enter(place.glob, name), include_.Enter(place.include, name),
                  exclude_.Enter(place.exclude, name)};
  if (!Selected(PathPatterns::BestBelow(inside.glob), PathPatterns::BestBelow(inside.include)) ||
      exclude_.MatchesAllBelow(inside.exclude)) {
    return {};
  }
  return inside;
}

OwnPath::OwnPath(const std::filesystem::path& path) {
  if (path.empty()) return;
  std::error_code ignored;
  const auto real = std::filesystem::weakly_canonical(std::filesystem::absolute(path), ignored);
  self_ = StatPath(path);
  folder_ = StatPath(real.parent_path());
  name_ = real.filename().string();
}

}  // namespace refold
