#pragma once

#include <string>
#include <vector>

#include "refold/registry.h"

namespace refold {

// The names of the key's parts, then `more`.
std::vector<std::string> KeyNamesAnd(const ReducerContext& context, std::vector<std::string> more);

// The traits of a reducer whose rows are the key and one cell, named after it, made of `column`.
// Refuses a mapper that does not emit exactly one value. Where that may be null, a second column
// counts emits, so that a key whose values are all null still has a row.
ReducerTraits OneValueTraits(const Options& options, const ReducerContext& context,
                             const std::string& name, Column column);

// These add a cell, which is null for a total of no numbers.
void AddSum(const Group::Totals& totals, RowWriter& out);
void AddAverage(const Group::Totals& totals, RowWriter& out);

// The bag's value at `position`, from 1, counting repeats; null past its end. It is in `scratch`.
Value ValueAt(const Group& group, size_t column, int64_t position, Buffer& scratch);

// The least or the greatest value of a bag; null if it is empty.
inline Value ExtremeOf(const Group& group, size_t column, Column::Keeps which, Buffer& scratch) {
  return ValueAt(group, column, which == Column::Keeps::kLeast ? 1 : group[column].count, scratch);
}

// A reducer whose traits are fixed when it is made. Unless it stores its rows, every key has some.
class BuiltInReducer : public Reducer {
 public:
  ReducerTraits Traits() const final {
    ReducerTraits traits = traits_;
    traits.every_key_has_rows = true;
    return traits;
  }
  bool HasRows(const Group& /*group*/) const final { return true; }

 protected:
  ReducerTraits traits_;
};

}  // namespace refold
