#pragma once

#include <compare>
#include <string>
#include <string_view>

#include "refold/buffer.h"

// Numbers as they stand in rows. A sum or an average can have more digits than a Decimal holds, and
// a number from JSON may have an exponent.
namespace refold {

// The same number in digits and a point alone.
std::string WithoutExponent(std::string_view printed);

// Makes the bytes from `start` on sort the other way round.
void InvertFrom(Buffer& bytes, size_t start);

// Appends bytes that sort as the numbers do, after a null key part and before a text.
void AppendSortableNumber(Buffer& out, std::string_view printed);

std::strong_ordering ComparePrinted(std::string_view a, std::string_view b);

}  // namespace refold
