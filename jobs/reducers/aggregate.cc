#include <fmt/core.h>

#include <algorithm>

#include "jobs/built_ins.h"
#include "jobs/reducers/common.h"
#include "jobs/reducers/field_column.h"
#include "jobs/reducers/measure.h"

namespace refold {
namespace {

using Function = Measure::Function;
using Kind = Column::Kind;
using Takes = Column::Takes;

class Aggregate : public BuiltInReducer {
 public:
  Aggregate(const Options& options, const ReducerContext& context) {
    const Options& columns = options.Required("columns");
    if (columns.kind() == Options::Kind::kMapping) {
      measures_.emplace_back(columns);
    } else {
      for (const Options& entry : columns.items()) measures_.emplace_back(entry);
    }
    if (measures_.empty()) {
      columns.Fail("`columns` needs at least one, such as count or sum(bytes)");
    }

    traits_.header = KeyNamesAnd(context, {});
    Share({}, Measure(Options::Scalar("count")), FieldReading::kAsItIs);
    for (const Measure& measure : measures_) {
      traits_.header.push_back(measure.name);
      column_of_.push_back(ColumnFor(measure));
    }
    traits_.store_rows = std::ranges::count(traits_.columns, Kind::kBag, &Column::kind) != 0;
  }

  void Reduce(const Group& group, RowWriter& out, ReduceCounters& /*counters*/) override {
    out.AddKey(group.key());
    for (size_t i = 0; i < measures_.size(); ++i) AddCell(measures_[i], group, column_of_[i], out);
    out.EndRow();
  }

 private:
  // Counts every record, so that a key whose values are all null still has a row.
  static constexpr size_t kAllRecords = 0;

  static std::string SourceOf(const Measure& measure) {
    return measure.field.Canonical() + " where " + measure.where.Canonical();
  }

  // The index of such a column, which is added unless another measure already needs it.
  size_t Share(const Column& column, const Measure& measure, FieldReading reading) {
    const std::string signature =
        fmt::format("{} {} {} {} {}", static_cast<int>(column.kind), static_cast<int>(column.takes),
                    static_cast<int>(column.keeps), static_cast<int>(reading), SourceOf(measure));
    const auto index =
        static_cast<size_t>(std::ranges::find(signatures_, signature) - signatures_.begin());
    if (index == signatures_.size()) {
      signatures_.push_back(signature);
      traits_.columns.push_back(ReadingField(column, measure.field, measure.where, reading));
      traits_.columns.back().name = measure.name;
    }
    return index;
  }

  // Whether all of this measure's numbers are kept anyway.
  bool HasPercentiles(const Measure& measure) const {
    return std::ranges::any_of(measures_, [&](const Measure& other) {
      return other.function >= Function::kMedian && SourceOf(other) == SourceOf(measure);
    });
  }

  static Column::Keeps KeepsOf(const Measure& measure) {
    return measure.function == Function::kMin ? Column::Keeps::kLeast : Column::Keeps::kGreatest;
  }

  size_t ColumnFor(const Measure& measure) {
    const Column all_numbers = {.kind = Kind::kBag, .takes = Takes::kNumber};
    switch (measure.function) {
      case Function::kCount:
      case Function::kShare: return Share({}, measure, FieldReading::kAsItIs);
      case Function::kSum:
      case Function::kAverage:
        return Share({.takes = Takes::kNumber}, measure, FieldReading::kAsItIs);
      case Function::kCountDistinct:
        return Share({.kind = Kind::kBag, .takes = Takes::kText}, measure, FieldReading::kAsItIs);
      case Function::kMin:
      case Function::kMax:
        if (!measure.as_text && HasPercentiles(measure)) break;
        return Share({.kind = Kind::kBag, .takes = Takes::kText, .keeps = KeepsOf(measure)},
                     measure, measure.as_text ? FieldReading::kText : FieldReading::kNumberOrTime);
      case Function::kMedian:
      case Function::kPercentile: break;
    }
    return Share(all_numbers, measure, FieldReading::kAsItIs);
  }

  void AddCell(const Measure& measure, const Group& group, size_t column, RowWriter& out) {
    const Group::Totals& totals = group[column];
    switch (measure.function) {
      case Function::kCount: return out.AddInteger(totals.count);
      case Function::kShare:
        return out.AddDouble(static_cast<double>(totals.count) /
                             static_cast<double>(group[kAllRecords].count));
      case Function::kSum: return AddSum(totals, out);
      case Function::kAverage: return AddAverage(totals, out);
      case Function::kCountDistinct: return out.AddInteger(totals.distinct);
      case Function::kMin:
      case Function::kMax: {
        const Value extreme = ExtremeOf(group, column, KeepsOf(measure), scratch_);
        return out.Add(measure.as_text ? extreme : WithoutOrderPrefix(extreme));
      }
      case Function::kMedian: return AddMedian(group, column, out);
      case Function::kPercentile:
        return out.Add(ValueAt(group, column, measure.Rank(totals.count), scratch_));
    }
  }

  // The middle value, or the exact mean of the middle two.
  void AddMedian(const Group& group, size_t column, RowWriter& out) {
    const int64_t count = group[column].count;
    if (count % 2 == 1 || count == 0) {
      return out.Add(ValueAt(group, column, count / 2 + 1, scratch_));
    }
    Sum mean;
    for (const int64_t position : {count / 2, count / 2 + 1}) {
      Decimal number;
      if (!Decimal::Parse(ValueAt(group, column, position, scratch_).text, number)) {
        ThrowDamaged("a stored number cannot be read");
      }
      // A half is five tenths; added one by one, they cannot overflow.
      for (int tenth = 0; tenth < 5; ++tenth) mean.Add({number.coefficient, number.scale + 1});
    }
    out.AddSum(mean);
  }

  std::vector<Measure> measures_;
  std::vector<size_t> column_of_;        // by measure
  std::vector<std::string> signatures_;  // by column
  Buffer scratch_;
};

}  // namespace

ReducerType AggregateType() {
  return {
      {"aggregate",
       "Several exact figures per key, read straight from the fields",
       {{"columns",
         "A list of count, count(f), sum(f), avg(f), min(f), max(f), count_distinct(f), median(f), "
         "p95(f); or of mappings with of (also share) and any of name, where, field, as"}}},
      1,
      kConstruct<Aggregate>};
}

}  // namespace refold
