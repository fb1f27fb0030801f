#include "runner/engine/stream_reducer.h"

#include <array>

#include "refold/error.h"

namespace refold {

void StreamReducer::Reduce(const Group& /*group*/, RowWriter& /*out*/,
                           ReduceCounters& /*counters*/) {
  InvariantFailed("a stream reducer is fed, and then run", __FILE__, __LINE__);
}

void StreamReducer::EndRow(std::string_view value, RowWriter& out) {
  Decimal number;
  std::array<char, Decimal::kMaxChars + kPadding> printed;  // NOLINT(*-member-init): filled below
  const bool is_number = Decimal::Parse(value, number) &&
                         std::string_view(printed.data(), number.Print(printed.data())) == value;
  out.Add(is_number ? Value::Number(value) : Value::Text(value));
  out.EndRow();
}

}  // namespace refold
