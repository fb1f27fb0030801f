#include "jobs/fields/pattern.h"

#include <re2/re2.h>

#include <array>

#include "storage/base/text.h"

namespace refold {

Pattern::Pattern(const Options& pattern)
    : regex_(std::make_shared<const RE2>(pattern.Text(), RE2::Quiet)) {
  if (!regex_->ok()) {
    pattern.Fail(Quoted(pattern.Text()) +
                 " is not a regular expression in RE2's syntax: " + Printable(regex_->error()));
  }
}

bool Pattern::Matches(std::string_view text) const {
  return RE2::PartialMatch({text.data(), text.size()}, *regex_);
}

std::optional<std::string_view> Pattern::Extract(std::string_view text) const {
  std::array<re2::StringPiece, 2> groups;
  const int wanted = regex_->NumberOfCapturingGroups() > 0 ? 2 : 1;
  const re2::StringPiece& part = groups[wanted - 1];
  if (!regex_->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, groups.data(),
                     wanted) ||
      part.data() == nullptr) {
    return std::nullopt;
  }
  return std::string_view(part.data(), part.size());
}

}  // namespace refold
