#pragma once

#include <memory>
#include <span>

#include "runner/input/format.h"

// Another job's rows as text, so that they are cut, hashed and mapped as a file's lines are. A row
// is a line of cells between tabs. A cell is its kind as a digit, then its text, with backslash,
// tab, LF and CR escaped.
namespace refold {

void AppendUpstreamRow(Buffer& out, std::span<const Value> cells);

// A record's text is its cells between tabs.
std::unique_ptr<Format> MakeUpstreamFormat(const FormatSpec& spec, const FieldList& fields);

}  // namespace refold
