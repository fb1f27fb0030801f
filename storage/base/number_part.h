#pragma once

#include <string_view>

#include "refold/key.h"
#include "storage/base/short_number.h"

namespace refold {

// Appends the key part for the number that `text` spells. False if it spells none.
template <Padding kPadded>
[[gnu::always_inline]] inline bool AppendNumberIn(Buffer& out, std::string_view text, char mark) {
  if (ShortNumber whole; ParseShortNumber<kPadded>(text, mark, whole) && whole.scale == 0) {
    out.SetEnd(PutIntegerPart(out.Reserve(kMostIntegerPartBytes), whole.coefficient));
    return true;
  }
  Decimal number;
  if (!Decimal::Parse(text, number, mark)) return false;
  AppendNumberPart(out, number);
  return true;
}

}  // namespace refold
