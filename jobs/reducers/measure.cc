#include "jobs/reducers/measure.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "jobs/names.h"
#include "storage/base/powers_of_ten.h"
#include "storage/base/text.h"

namespace refold {
namespace {

using Function = Measure::Function;

Function ParseFunction(std::string name, const Options& place, Decimal& percent) {
  // In the order of Function.
  static const std::vector<std::string> names = {"count", "share",          "sum",    "avg", "min",
                                                 "max",   "count_distinct", "median", "p95"};
  constexpr uint32_t kMostPlaces = 9;
  name = LowerAscii(name);
  if (name == "average" || name == "mean") return Function::kAverage;
  if (name.starts_with('p') && Decimal::Parse(name.substr(1), percent)) {
    if (percent < Decimal{0, 0} || percent > Decimal{100, 0} || percent.scale > kMostPlaces) {
      place.Fail("a percentile lies between p0 and p100, such as p95 or p99.9");
    }
    return Function::kPercentile;
  }
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    place.Fail("unknown function " + Quoted(name) + Suggestion(name, names));
  }
  return static_cast<Function>(found - names.begin());
}

// What stands in the brackets of `call`; absent for nothing or `*`.
Options ArgumentOf(const Options& call) {
  const std::string_view text = TrimBlanks(call.Text());
  const size_t open = text.find('(');
  if (open == std::string_view::npos) return {};
  if (!text.ends_with(')')) {
    call.Fail(Quoted(text) +
              " lacks its closing bracket; if the field's name holds a comma, put "
              "the whole column in quotes");
  }
  const std::string_view argument = TrimBlanks(text.substr(open + 1, text.size() - open - 2));
  if (argument.empty() || argument == "*") return {};
  return Options::Scalar(std::string(argument), call.place());
}

}  // namespace

Measure::Measure(const Options& entry) : where(entry["where"]) {
  static const std::vector<std::string> keys = {"name", "of", "where", "field", "as"};
  const bool is_mapping = entry.kind() == Options::Kind::kMapping;
  if (is_mapping) entry.CheckKeys("a column", keys);
  const Options& call = is_mapping ? entry.Required("of") : entry;
  const std::string_view text = call.Text();
  const std::string function_name(TrimBlanks(text.substr(0, text.find('('))));
  function = ParseFunction(function_name, call, percent);
  name = entry["name"].Text(text);

  field = ArgumentOf(call);
  if (entry["field"].present()) {
    if (field.present()) entry["field"].Fail("`of` already names a field; remove one of them");
    field = entry["field"];
  }
  if (function == Function::kShare && (field.present() || !where.present())) {
    call.Fail(
        "share takes no field, but a `where`: {name: errors, of: share, where: {status: {ge: "
        "500}}}");
  }
  if (function != Function::kCount && function != Function::kShare && !field.present()) {
    call.Fail(fmt::format("{0} needs a field, as in {0}(bytes)", function_name));
  }
  if (!entry["as"].present()) return;
  if (function != Function::kMin && function != Function::kMax) {
    entry["as"].Fail("only min and max take `as`; remove it");
  }
  as_text = entry["as"].Choice({"number", "text"}) == 1;
}

int64_t Measure::Rank(int64_t count) const {
  const auto whole = static_cast<Int128>(kPowersOfTen[percent.scale + 2]);
  return std::max<int64_t>(1,
                           static_cast<int64_t>((percent.coefficient * count + whole - 1) / whole));
}

}  // namespace refold
