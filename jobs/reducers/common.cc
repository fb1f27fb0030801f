#include "jobs/reducers/common.h"

#include <fmt/core.h>

namespace refold {

std::vector<std::string> KeyNamesAnd(const ReducerContext& context, std::vector<std::string> more) {
  std::vector<std::string> names;
  names.reserve(context.inputs.front().mapper.key.size() + more.size());
  for (const FieldInfo& part : context.inputs.front().mapper.key) names.push_back(part.name);
  for (std::string& name : more) names.push_back(std::move(name));
  return names;
}

ReducerTraits OneValueTraits(const Options& options, const ReducerContext& context,
                             const std::string& name, Column column) {
  bool nullable = false;
  for (const InputInfo& input : context.inputs) {
    const std::vector<FieldInfo>& values = input.mapper.values;
    if (values.size() != 1) {
      options.Fail(fmt::format(
          "{} needs one value per record, but the mapper emits {}; {}", name, values.size(),
          values.empty() ? "give the mapper a `value`" : "keep one, or use the aggregate reducer"));
    }
    nullable = nullable || values.front().nullable;
  }
  const bool counts_records = !nullable && column.keeps == Column::Keeps::kAll;
  column.name = name;
  ReducerTraits traits{.columns = {std::move(column)}, .header = KeyNamesAnd(context, {name})};
  if (!counts_records) traits.columns.push_back({.name = "count"});
  return traits;
}

void AddSum(const Group::Totals& totals, RowWriter& out) {
  totals.count == 0 ? out.AddNull() : out.AddSum(totals.sum);
}

void AddAverage(const Group::Totals& totals, RowWriter& out) {
  totals.count == 0 ? out.AddNull() : out.AddDouble(totals.sum.DividedBy(totals.count));
}

Value ValueAt(const Group& group, size_t column, int64_t position, Buffer& scratch) {
  std::string_view encoded;
  int64_t count = 0;
  for (BagCursor bag(group, column); bag.Next(encoded, count); position -= count) {
    if (position > count) continue;
    scratch.Clear();
    const Value::Kind kind = DecodePart(encoded, scratch);
    return {scratch.view(), kind};
  }
  return {};
}

}  // namespace refold
