#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "refold/options.h"

namespace re2 {
class RE2;
}

namespace refold {

// An unanchored regular expression from a spec. Any thread may use it.
class Pattern {
 public:
  explicit Pattern(const Options& pattern);

  bool Matches(std::string_view text) const;
  // What the first group matched or, if there is no group, the whole pattern.
  std::optional<std::string_view> Extract(std::string_view text) const;

 private:
  std::shared_ptr<const re2::RE2> regex_;
};

}  // namespace refold
