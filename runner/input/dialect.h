#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runner/spec/job.h"

namespace refold {

// How a row is divided into cells.
struct Dialect {
  std::string delimiter;  // empty: runs of spaces and tabs
  bool quoting = false;   // as in RFC 4180
};

// Those that a file may have under a spec. The format's own comes first.
std::vector<Dialect> PossibleDialects(const FormatSpec& spec);

// The delimiter that Excel's `sep=;` line names; empty for any other line.
std::string DeclaredDelimiter(std::string_view line);

// Whether every comma may be a part of a value, as in "1,5" and "late, again".
bool CommasMayBeText(std::string_view row);

}  // namespace refold
