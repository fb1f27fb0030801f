#include "refold/options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "jobs/names.h"
#include "refold/decimal.h"
#include "refold/error.h"
#include "storage/base/text.h"

namespace refold {

Options::Options(Kind kind, std::string text, std::string place)
    : kind_(kind), place_(std::move(place)), text_(std::move(text)) {}

Options Options::Scalar(std::string text, std::string place) {
  return {Kind::kScalar, std::move(text), std::move(place)};
}

Options Options::QuotedScalar(std::string text, std::string place) {
  Options scalar = Scalar(std::move(text), std::move(place));
  scalar.quoted_ = true;
  return scalar;
}

Options Options::Null(std::string spelling, std::string place) {
  return {Kind::kAbsent, std::move(spelling), std::move(place)};
}

Options Options::List(std::vector<Options> items, std::string place) {
  Options list(Kind::kList, {}, std::move(place));
  list.items_ = std::move(items);
  return list;
}

Options Options::Mapping(std::string place) { return {Kind::kMapping, {}, std::move(place)}; }

Options& Options::Set(std::string key, Options value, std::string key_place) {
  REFOLD_CHECK(kind_ == Kind::kMapping);
  const auto known = std::ranges::find(items_, key, &Options::key_);
  Options& entry = known == items_.end() ? items_.emplace_back() : *known;
  entry = std::move(value);
  entry.key_ = std::move(key);
  entry.key_place_ = key_place.empty() ? entry.place_ : std::move(key_place);
  return *this;
}

const Options& Options::operator[](std::string_view key) const {
  static const Options absent;
  if (kind_ != Kind::kMapping) return absent;
  const auto entry = std::ranges::find(items_, key, &Options::key_);
  return entry == items_.end() ? absent : *entry;
}

const Options& Options::Required(std::string_view key) const {
  const Options& entry = (*this)[key];
  if (!entry.present()) Fail(fmt::format("`{}` is missing; add it here", key));
  return entry;
}

std::span<const Options> Options::items() const {
  if (kind_ == Kind::kScalar || !text_.empty()) return {this, 1};
  return items_;
}

const std::string& Options::Text() const {
  if (kind_ != Kind::kScalar && text_.empty()) Expected("a single value");
  return text_;
}

std::string Options::Text(std::string_view if_absent) const {
  return present() ? Text() : std::string(if_absent);
}

bool Options::Flag(bool if_absent) const {
  if (!present()) return if_absent;
  const std::string word = LowerAscii(text_);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  Expected("true or false");
}

int64_t Options::Integer(int64_t if_absent, int64_t least, int64_t most) const {
  if (!present()) return if_absent;
  Decimal number;
  if (!Decimal::Parse(text_, number) || number.scale != 0 || number.coefficient < least ||
      number.coefficient > most) {
    Expected(most == INT64_MAX ? fmt::format("a whole number from {}", least)
                               : fmt::format("a whole number from {} to {}", least, most));
  }
  return static_cast<int64_t>(number.coefficient);
}

std::chrono::milliseconds Options::Duration(std::chrono::milliseconds if_absent) const {
  struct Unit {
    std::string_view name;
    int64_t milliseconds;
  };
  constexpr std::array<Unit, 7> kUnits = {{{"ms", 1},
                                           {"s", 1000},
                                           {"m", 60'000},
                                           {"min", 60'000},
                                           {"h", 3'600'000},
                                           {"d", 86'400'000},
                                           {"w", 604'800'000}}};
  // A century: clocks that count nanoseconds can still add it.
  constexpr int64_t kLongest = int64_t{36'525} * 86'400'000;
  if (!present()) return if_absent;
  const std::string_view text = text_;
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto* unit = std::ranges::find(kUnits, TrimBlanks(text.substr(digits)), &Unit::name);
  if (text == "0") return {};
  Decimal amount;
  if (unit != kUnits.end() && digits < 16 && Decimal::Parse(text.substr(0, digits), amount)) {
    amount.coefficient *= unit->milliseconds;
    for (; amount.scale > 0; --amount.scale) amount.coefficient /= 10;
    if (amount.coefficient <= kLongest) {
      return std::chrono::milliseconds(static_cast<int64_t>(amount.coefficient));
    }
  }
  Expected("a duration such as 250ms, 5s, 10m, 1h or 7d");
}

size_t Options::Choice(std::initializer_list<std::string_view> choices) const {
  if (!present()) return 0;
  const auto* chosen = std::ranges::find(choices, LowerAscii(Text()));
  if (chosen != choices.end()) return static_cast<size_t>(chosen - choices.begin());
  const std::vector<std::string> valid(choices.begin(), choices.end());
  Fail(fmt::format("unknown value {}{}{}", Quoted(text_), key_.empty() ? "" : " for `" + key_ + "`",
                   Suggestion(text_, valid)));
}

void Options::CheckKeys(std::string_view owner, std::span<const std::string> known) const {
  if (!present()) return;
  if (kind_ != Kind::kMapping) Expected("a mapping with keys such as " + Joined(known));
  for (const Options& entry : items_) {
    if (std::ranges::find(known, entry.key_) != known.end()) continue;
    Null({}, entry.key_place_)
        .Fail(fmt::format("unknown key {} in {}{}", Quoted(entry.key_), owner,
                          Suggestion(entry.key_, known)));
  }
}

std::string Options::Canonical() const {
  if (kind_ == Kind::kAbsent) return text_;
  if (kind_ == Kind::kScalar) {
    Decimal number;
    const bool needs_quotes = text_.empty() || (quoted_ && Decimal::Parse(text_, number)) ||
                              text_.find_first_of("\",:[]{}") != std::string::npos;
    if (!needs_quotes) return text_;
    std::string escaped = "\"";
    for (const char letter : text_) escaped.append(letter == '"' ? 2 : 1, letter);
    return escaped + '"';
  }
  std::vector<std::string> parts;
  for (const Options& item : items_) {
    const std::string label = kind_ == Kind::kList ? "" : Scalar(item.key_).Canonical() + ": ";
    parts.push_back(label + item.Canonical());
  }
  if (kind_ == Kind::kList) return parts.size() == 1 ? parts[0] : "[" + Joined(parts) + "]";
  std::ranges::sort(parts);
  return "{" + Joined(parts) + "}";
}

void Options::Fail(const std::string& message) const {
  throw Error(place_.empty() ? message : Printable(place_) + ": " + message, Error::Kind::kUsage);
}

void Options::Expected(std::string_view what) const {
  constexpr std::array<std::string_view, 4> kKinds = {"nothing", "", "a list", "a mapping"};
  Fail(fmt::format("expected {}{}, but found {}", what,
                   key_.empty() ? "" : " for `" + Printable(key_) + "`",
                   kind_ == Kind::kScalar ? Quoted(text_) : kKinds[static_cast<size_t>(kind_)]));
}

}  // namespace refold
