// The reducers that make one number of a key, or none.

#include "jobs/built_ins.h"
#include "jobs/reducers/common.h"

namespace refold {
namespace {

class Distinct : public BuiltInReducer {
 public:
  Distinct(const Options& /*options*/, const ReducerContext& context) {
    traits_ = {.columns = {Column()}, .header = KeyNamesAnd(context, {}), .store_rows = false};
  }

  void Reduce(const Group& group, RowWriter& out, ReduceCounters& /*counters*/) override {
    out.AddKey(group.key());
    out.EndRow();
  }
};

class Count : public BuiltInReducer {
 public:
  Count(const Options& /*options*/, const ReducerContext& context) {
    traits_ = {
        .columns = {Column()}, .header = KeyNamesAnd(context, {"count"}), .store_rows = false};
  }

  void Reduce(const Group& group, RowWriter& out, ReduceCounters& /*counters*/) override {
    out.AddKey(group.key());
    out.AddInteger(group[0].count);
    out.EndRow();
  }
};

// Positions change with every key before them, so they are given on export.
class Rank : public Count {
 public:
  Rank(const Options& options, const ReducerContext& context) : Count(options, context) {
    const bool descending = options["order"].Choice({"ascending", "descending"}) == 1;
    traits_.ranking =
        descending ? ReducerTraits::Ranking::kDescending : ReducerTraits::Ranking::kAscending;
    traits_.header.back() = "occurrences";
  }
};

template <bool kAverage>
class Total : public BuiltInReducer {
 public:
  Total(const Options& options, const ReducerContext& context) {
    traits_ = OneValueTraits(options, context, kAverage ? "average" : "sum",
                             {.takes = Column::Takes::kNumber});
    traits_.store_rows = false;
  }

  void Reduce(const Group& group, RowWriter& out, ReduceCounters& /*counters*/) override {
    out.AddKey(group.key());
    (kAverage ? AddAverage : AddSum)(group[0], out);
    out.EndRow();
  }
};

template <Column::Keeps kWhich>
class Extreme : public BuiltInReducer {
 public:
  Extreme(const Options& options, const ReducerContext& context) {
    traits_ = OneValueTraits(
        options, context, kWhich == Column::Keeps::kLeast ? "min" : "max",
        {.kind = Column::Kind::kBag, .takes = Column::Takes::kNumber, .keeps = kWhich});
  }

  void Reduce(const Group& group, RowWriter& out, ReduceCounters& /*counters*/) override {
    out.AddKey(group.key());
    out.Add(ExtremeOf(group, 0, kWhich, scratch_));
    out.EndRow();
  }

 private:
  Buffer scratch_;
};

}  // namespace

ReducerType CountType() {
  return {{"count", "How often each key was emitted"}, 1, kConstruct<Count>};
}

ReducerType SumType() {
  return {{"sum", "The exact sum of each key's values"}, 1, kConstruct<Total<false>>};
}

ReducerType AverageType() {
  return {{"average", "The mean of each key's values"}, 1, kConstruct<Total<true>>};
}

ReducerType MinType() {
  return {{"min", "The least number of each key"}, 1, kConstruct<Extreme<Column::Keeps::kLeast>>};
}

ReducerType MaxType() {
  return {
      {"max", "The greatest number of each key"}, 1, kConstruct<Extreme<Column::Keeps::kGreatest>>};
}

ReducerType DistinctType() { return {{"distinct", "Each key once"}, 1, kConstruct<Distinct>}; }

ReducerType RankType() {
  return {{"rank",
           "Every occurrence of every key, in order, after its position",
           {{"order", "ascending or descending", "ascending"}}},
          1,
          kConstruct<Rank>};
}

}  // namespace refold
