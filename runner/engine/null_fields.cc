#include "runner/engine/null_fields.h"

#include <fmt/core.h>

#include <algorithm>

#include "storage/base/text.h"

namespace refold {
namespace {

constexpr std::string_view kBytes = "bytes";
constexpr std::string_view kRecords = "records";
constexpr std::string_view kNullsOf = "null ";

std::string CounterName(size_t input, std::string_view what, std::string_view field = {}) {
  return fmt::format("{}{} {}{}", kOwnCounterMark, input, what, field);
}

int64_t Amount(const Counters& counters, const std::string& name) {
  const auto found = counters.find(name);
  return found == counters.end() ? 0 : found->second;
}

void WarnOfInput(const InputSpec& spec, size_t input, const Counters& stored,
                 std::vector<std::string>& warnings) {
  const int64_t records = Amount(stored, CounterName(input, kRecords));
  if (records == 0) {
    if (spec.format.each.empty() || Amount(stored, CounterName(input, kBytes)) == 0) return;
    warnings.push_back(
        fmt::format("{}: no line has an element in {}; check the spelling and case of input.each",
                    spec.format.place, Quoted(spec.format.each)));
    return;
  }
  // Every read asks, so a mapper is made only if there is something to tell.
  const std::string prefix = CounterName(input, kNullsOf);
  const auto is_all_null = [&](const auto& counter) {
    return counter.second == records && counter.first.starts_with(prefix);
  };
  if (std::ranges::none_of(stored, is_all_null)) return;
  const MapperInstance mapper = spec.new_mapper();
  for (const FieldRef& field : mapper.fields.fields()) {
    if (Amount(stored, prefix + field.name) != records) continue;
    warnings.push_back(
        fmt::format("{}: the field {} is missing or null in every record; check its spelling and "
                    "case, or give it `optional: true`",
                    field.place, Quoted(field.name)));
  }
}

}  // namespace

void NullCounter::Accept(std::span<const Record> records) {
  records_ += std::ssize(records);
  for (FieldId id = 0; id < nulls_.size(); ++id) {
    nulls_[id] +=
        std::ranges::count_if(records, [id](const Record& record) { return record[id].is_null(); });
  }
  next_.Accept(records);
}

void NullCounter::AddTo(Counters& counters, size_t input, size_t bytes) const {
  Counters counted = {{CounterName(input, kBytes), static_cast<int64_t>(bytes)},
                      {CounterName(input, kRecords), records_}};
  for (FieldId id = 0; id < nulls_.size(); ++id) {
    const FieldRef& field = fields_.fields()[id];
    if (field.number == 0 && !field.optional) {
      counted[CounterName(input, kNullsOf, field.name)] = nulls_[id];
    }
  }
  AddCounters(counters, counted);
}

Counters JobCounters(Counters stored) {
  std::erase_if(stored,
                [](const auto& counter) { return counter.first.starts_with(kOwnCounterMark); });
  return stored;
}

std::vector<std::string> NullFieldWarnings(const Job& job, const Counters& stored) {
  std::vector<std::string> warnings;
  for (size_t input = 0; input < job.inputs.size() && !stored.empty(); ++input) {
    WarnOfInput(job.inputs[input], input, stored, warnings);
  }
  return warnings;
}

}  // namespace refold
