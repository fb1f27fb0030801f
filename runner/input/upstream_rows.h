#pragma once

#include <memory>

#include "runner/input/format.h"

namespace refold {

// Stands before the rows if their text cells may have either decimal mark. No token starts with it.
inline constexpr std::string_view kEitherMarkPreamble = "\xFF";

// Reads another job's rows as its reducer packed them, so that they are cut, hashed and mapped as a
// file's lines are. A record's text is its cells between tabs.
std::unique_ptr<Format> MakeUpstreamFormat(const FormatSpec& spec, const FieldList& fields);

}  // namespace refold
