#include "jobs/names.h"

#include <fmt/core.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <vector>

#include "storage/base/text.h"

namespace refold {
namespace {

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter == b[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string Joined(std::span<const std::string> items, std::string_view separator) {
  std::string joined;
  for (const std::string& item : items) {
    if (&item != items.data()) joined += separator;
    joined += item;
  }
  return joined;
}

std::string LowerAscii(std::string text) {
  for (char& letter : text) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return text;
}

std::string FoldedName(std::string_view name) {
  std::string folded;
  icu::UnicodeString::fromUTF8(std::string(TrimBlanks(name))).foldCase().toUTF8String(folded);
  return folded;
}

std::string Suggestion(std::string_view wrong, std::span<const std::string> valid) {
  constexpr size_t kCompared = 64;
  const std::string typed = FoldedName(wrong.substr(0, kCompared));
  const std::string* nearest = nullptr;
  size_t least = std::min<size_t>(typed.size() / 2, 3) + 1;
  for (const std::string& name : valid) {
    const size_t distance = EditDistance(typed, FoldedName(name.substr(0, kCompared)));
    if (distance < least) {
      least = distance;
      nearest = &name;
    }
  }
  if (nearest != nullptr) return "; did you mean " + Quoted(*nearest) + "?";
  return valid.empty() ? "; it takes none" : "; use one of " + Printable(Joined(valid));
}

FieldRef ParseFieldRef(const Options& field) {
  constexpr int64_t kMaxFieldNumber = 100'000;
  const std::string& text = field.Text();
  if (text.empty()) field.Fail("a field needs a name, or a number from 1");
  if (field.quoted() || text.find_first_not_of("-0123456789") != std::string::npos ||
      text.rfind('-') + 1 > 1) {
    return {.name = text, .place = field.place()};
  }
  return {.number = static_cast<size_t>(field.Integer(0, 1, kMaxFieldNumber)),
          .place = field.place()};
}

size_t FindColumn(std::span<const std::string> header, const FieldRef& column) {
  const Options place = Options::Null({}, column.place);
  if (column.number > header.size()) {
    place.Fail(fmt::format("there is no column {}{}", column.number, Suggestion({}, header)));
  }
  if (column.number != 0) return column.number - 1;
  auto found = std::ranges::find(header, column.name);
  if (found == header.end()) found = std::ranges::find(header, FoldedName(column.name), FoldedName);
  if (found == header.end()) {
    place.Fail("unknown column " + Quoted(column.name) + Suggestion(column.name, header));
  }
  return static_cast<size_t>(found - header.begin());
}

void MakeNamesDistinct(std::vector<std::string>& names) {
  const std::set<std::string> given(names.begin(), names.end());
  std::map<std::string, int> last_number;
  for (std::string& name : names) {
    int& number = last_number[name];
    if (++number == 1) continue;
    while (given.contains(fmt::format("{}_{}", name, number))) ++number;
    name = fmt::format("{}_{}", name, number);
  }
}

}  // namespace refold
