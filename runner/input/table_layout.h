#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runner/input/dialect.h"
#include "runner/input/format.h"

namespace refold {

// What the start of a text, csv or tsv file says about all of its rows.
struct TableLayout {
  static constexpr size_t kAbsent = static_cast<size_t>(-1);

  Dialect dialect;
  std::vector<size_t> columns;      // from 0, for each field; kAbsent if the header lacks it
  std::vector<std::string> header;  // empty if there is none; by NameForComparison

  std::string Encode() const;
  static TableLayout Decode(std::string_view encoded);
};

// A header's name without regard to case or surrounding spaces.
std::string NameForComparison(std::string_view name);

// Finds the delimiter and the header, as Format::ReadPreamble does. The layout is a TableLayout.
std::optional<Preamble> FindTableLayout(const FormatSpec& spec, std::span<const FieldRef> fields,
                                        std::string_view start, bool whole_file);

}  // namespace refold
