#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "refold/options.h"
#include "refold/record.h"

namespace refold {

std::string Joined(std::span<const std::string> items, std::string_view separator = ", ");

std::string LowerAscii(std::string text);

// Names that differ only in case or in the blanks around them fold alike.
std::string FoldedName(std::string_view name);

// The end of a message about a wrong name: `; did you mean "sum"?`, or else the valid ones.
std::string Suggestion(std::string_view wrong, std::span<const std::string> valid);

// A field as a spec gives it: digits without quotes are its number, anything else is its name.
FieldRef ParseFieldRef(const Options& field);

// The index of a result's column. Case counts only where it tells two apart. Throws a usage Error
// if there is none.
size_t FindColumn(std::span<const std::string> header, const FieldRef& column);

// Numbers the names that repeat an earlier one: count, count_2.
void MakeNamesDistinct(std::vector<std::string>& names);

}  // namespace refold
