#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <span>
#include <string>
#include <vector>

#include "runner/input/table_layout.h"
#include "storage/base/text.h"

// Rows in the midst of a table that are not its data. Ordinary rows are ruled out at a glance.
namespace refold {

// Knows a header when it comes again, as it does in files that were joined with `cat`.
class HeaderEcho {
 public:
  enum class Kind : uint8_t { kNone, kSame, kReordered };

  HeaderEcho() = default;
  // `names` has no empty ones at its end.
  explicit HeaderEcho(std::span<const std::string> names)
      : names_(names.begin(), names.end()), width_(names.size()) {
    for (const std::string& name : names) outlines_.set(Outline(name));
  }

  [[gnu::always_inline]] Kind Compare(auto& cells, size_t filled) const {
    // In a single column, a value may well equal its name. The first cell may start with a BOM.
    if (width_ < 2 || filled != width_) return Kind::kNone;
    for (size_t i = 1; i < width_; ++i) {
      if (!outlines_[Outline(TrimBlanks(cells.cell(i)))]) return Kind::kNone;
    }
    std::vector<std::string> row;
    for (size_t i = 0; i < width_; ++i) row.push_back(NameForComparison(cells.cell(i)));
    if (row == names_) return Kind::kSame;
    return std::ranges::is_permutation(row, names_) ? Kind::kReordered : Kind::kNone;
  }

 private:
  static constexpr size_t kOutlines = 4096;

  // A hash that folding case leaves alone: of the first and last character, if they are ASCII.
  static size_t Outline(std::string_view name) {
    const auto fold = [](char c) -> size_t { return (c & 0x80) != 0 ? 0 : (c | 0x20) & 0x7F; };
    return name.empty() ? 0 : (fold(name.front()) * 67 + fold(name.back())) % kOutlines;
  }

  std::vector<std::string> names_;
  size_t width_ = 0;
  std::bitset<kOutlines> outlines_;
};

inline bool IsTotalLabel(std::string_view label) {
  if (label.ends_with(':')) label.remove_suffix(1);
  const auto is_label = [&](std::string_view word) {
    return std::ranges::equal(label, word, [](char a, char b) { return (a | 0x20) == b; });
  };
  return std::ranges::any_of(std::array{"total", "totals", "subtotal", "grand total"}, is_label);
}

// Whether a row is a spreadsheet's sum of the others, as `Total,,,12,7.5` is: that word, a gap, and
// then only numbers. `width` is how many cells are kept.
[[gnu::always_inline]] inline bool IsTotalRow(auto& cells, size_t width) {
  width = std::min(width, cells.count());
  if (width < 2 || !cells.cell(1).empty() || cells.filled() < 3 || !IsTotalLabel(cells.cell(0))) {
    return false;
  }
  for (size_t i = 2; i < width; ++i) {
    if (cells.cell(i).find_first_not_of("0123456789+-., ") != std::string_view::npos) return false;
  }
  return true;
}

}  // namespace refold
