#include <fmt/core.h>
#include <re2/re2.h>

#include "runner/input/record_format.h"
#include "runner/input/table_layout.h"
#include "storage/base/text.h"

namespace refold {
namespace {

std::unique_ptr<RE2> Compile(const FormatSpec& spec) {
  if (spec.pattern.empty()) FailInSpec(spec.place, "the regex format needs input.pattern");
  auto regex = std::make_unique<RE2>(spec.pattern, RE2::Quiet);
  if (!regex->ok()) {
    // Before 2023, RE2 knew (?P<name>...) but not the more common (?<name>...).
    std::string respelled = spec.pattern;
    RE2::GlobalReplace(&respelled, R"(\(\?<(\w))", R"((?P<\1)");
    regex = std::make_unique<RE2>(respelled, RE2::Quiet);
  }
  if (!regex->ok()) {
    FailInSpec(spec.place, "input.pattern is not valid RE2 syntax: " + Printable(regex->error()));
  }
  return regex;
}

class RegexFormat final : public RecordFormat {
 public:
  RegexFormat(const FormatSpec& spec, const FieldList& list)
      : RecordFormat(spec, list), regex_(Compile(spec)) {
    // RE2 is faster the fewer groups it has to report.
    for (const Field& field : fields()) {
      groups_.push_back(GroupOf(field));
      matches_.resize(std::max(matches_.size(), groups_.back() + 1));
    }
  }

 private:
  size_t GroupOf(const Field& field) const {
    const auto count = static_cast<size_t>(regex_->NumberOfCapturingGroups());
    if (field.number > count && !field.optional) {
      FailInSpec(field.place, fmt::format("there is no field {}: input.pattern has {}",
                                          field.number, Counted(count, "group")));
    }
    if (field.number != 0) return std::min(field.number, count + 1);
    const auto& named = regex_->NamedCapturingGroups();
    if (named.contains(field.name)) return static_cast<size_t>(named.at(field.name));
    std::string known;
    for (const auto& [name, group] : named) {
      if (NameForComparison(name) == NameForComparison(field.name)) {
        return static_cast<size_t>(group);
      }
      known += (known.empty() ? ", only " : ", ") + name;
    }
    FailInSpec(field.place,
               fmt::format("input.pattern has no group named {}{}; name one as in (?P<name>...)",
                           Quoted(field.name), known));
  }

  uint64_t ReadRecords(std::string_view segment, std::string_view /*layout*/) override {
    return ForEachLine(segment, [&](std::string_view line) {
      if (regex_->Match({line.data(), line.size()}, 0, line.size(), RE2::UNANCHORED,
                        matches_.data(), static_cast<int>(matches_.size()))) {
        TakeFields();
      } else if (!spec().ignore_unmatched) {
        Refuse(
            "it does not match input.pattern; correct the pattern, or set input.unmatched: ignore");
      }
    });
  }

  void TakeFields() {
    for (size_t i = 0; i < groups_.size(); ++i) {
      const re2::StringPiece match = matches_[groups_[i]];
      value(fields()[i].id) =
          match.data() == nullptr ? Value{} : TextOrNull({match.data(), match.size()});
    }
    Accept();
  }

  std::unique_ptr<RE2> regex_;
  std::vector<size_t> groups_;  // for each field
  std::vector<re2::StringPiece> matches_;
};

}  // namespace

std::unique_ptr<Format> MakeRegexFormat(const FormatSpec& spec, const FieldList& fields) {
  return std::make_unique<RegexFormat>(spec, fields);
}

}  // namespace refold
