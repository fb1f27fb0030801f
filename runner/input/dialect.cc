#include "runner/input/dialect.h"

#include "runner/input/table_layout.h"

namespace refold {

std::vector<Dialect> PossibleDialects(const FormatSpec& spec) {
  const bool quoting = spec.type != FormatSpec::Type::kText;
  if (!quoting || !spec.delimiter.empty()) return {{spec.delimiter, quoting}};
  std::vector<Dialect> dialects = {{",", true}, {";", true}, {"\t", true}, {"|", true}};
  if (spec.type == FormatSpec::Type::kTsv) std::swap(dialects[0], dialects[2]);
  return dialects;
}

std::string DeclaredDelimiter(std::string_view line) {
  if (line.size() > 2 && line.starts_with('"') && line.ends_with('"')) {
    line = line.substr(1, line.size() - 2);
  }
  if (line.size() < 5 || NameForComparison(line.substr(0, 4)) != "sep=" || line[4] == '"' ||
      line.find_first_not_of(line[4], 4) != std::string_view::npos) {
    return {};
  }
  return {line[4]};
}

bool CommasMayBeText(std::string_view row) {
  const auto digit = [&](size_t at) { return at < row.size() && row[at] >= '0' && row[at] <= '9'; };
  for (size_t at = row.find(','); at != row.npos; at = row.find(',', at + 1)) {
    if (!(digit(at - 1) && digit(at + 1)) && !row.substr(at).starts_with(", ")) return false;
  }
  return true;
}

}  // namespace refold
