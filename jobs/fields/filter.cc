#include "jobs/fields/filter.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "jobs/fields/pattern.h"
#include "jobs/fields/time_parser.h"
#include "jobs/names.h"
#include "refold/error.h"
#include "storage/base/printed_number.h"
#include "storage/base/text.h"

namespace refold {

// A tree of tests with SQL's logic: a test of null is unknown, and so is its negation.
class Condition {
 public:
  // In the order in which they win within "all of".
  enum class Truth : uint8_t { kFalse, kUnknown, kUnreadable, kTrue };
  using Bind = std::function<size_t(const FieldRef&)>;

  struct Subject {
    const Record& record;
    TimeParser* times = nullptr;            // without it, times compare as text
    bool is_result = false;                 // then its numbers have no limit
    const Condition* unreadable = nullptr;  // the test that last gave kUnreadable
  };

  static Condition OfFields(const Options& where, const Bind& bind);

  Truth Test(Subject& subject) const;
  std::string WhyUnreadable(const Record& record) const;

 private:
  // The comparisons are in the order of kOperators.
  enum class Operator : uint8_t { kEq, kNe, kLt, kLe, kGt, kGe, kIn, kMatches, kNot, kAll };

  explicit Condition(Operator op, size_t field = 0, std::string label = {})
      : operator_(op), field_(field), label_(std::move(label)) {}

  Condition OnThisField(const Options& tests) const;
  Condition OnThisField(Operator op, const Options& operand) const;
  void AddOperand(const Options& operand);
  // These give nothing for a value that cannot be compared.
  std::optional<bool> IsOperand(const Record& record, const Value& value) const;
  std::optional<std::strong_ordering> Compare(Subject& subject, const Value& value) const;
  Truth TestValue(Subject& subject, const Value& value) const;

  Operator operator_;
  size_t field_;
  std::string label_;
  std::vector<Decimal> numbers_;  // the operands, sorted
  std::vector<std::string> texts_;
  std::optional<Moment> time_;
  std::optional<Pattern> pattern_;
  std::vector<Condition> parts_;
};

namespace {

const std::vector<std::string> kOperators = {"eq", "ne", "lt",      "le", "gt",
                                             "ge", "in", "matches", "not"};

Condition::Truth TruthOf(bool holds) {
  return holds ? Condition::Truth::kTrue : Condition::Truth::kFalse;
}

}  // namespace

Condition Condition::OfFields(const Options& where, const Bind& bind) {
  if (where.kind() != Options::Kind::kMapping) {
    where.Fail("`where` must be a mapping such as {status: {ge: 500}, method: GET}");
  }
  Condition all(Operator::kAll);
  for (const Options& entry : where.items()) {
    if (entry.key() == "not" && entry.kind() == Options::Kind::kMapping) {
      all.parts_.emplace_back(Condition(Operator::kNot)).parts_.push_back(OfFields(entry, bind));
      continue;
    }
    const FieldRef field = ParseFieldRef(Options::Scalar(entry.key(), entry.key_place()));
    const std::string label = field.number != 0 ? entry.key() : Quoted(entry.key());
    all.parts_.push_back(Condition(Operator::kAll, bind(field), label).OnThisField(entry));
  }
  return all;
}

Condition Condition::OnThisField(const Options& tests) const {
  if (tests.kind() != Options::Kind::kMapping) return OnThisField(Operator::kIn, tests);
  tests.CheckKeys("a condition", kOperators);
  if (tests.items().empty()) tests.Fail("this condition is empty; add a test such as `ge: 1`");
  Condition all(Operator::kAll);
  for (const Options& test : tests.items()) {
    const auto op = std::ranges::find(kOperators, test.key()) - kOperators.begin();
    all.parts_.push_back(OnThisField(static_cast<Operator>(op), test));
  }
  return all;
}

Condition Condition::OnThisField(Operator op, const Options& operand) const {
  Condition test(op, field_, label_);
  if (op == Operator::kNot) {
    test.parts_.push_back(OnThisField(operand));
  } else if (op == Operator::kMatches) {
    test.pattern_.emplace(operand);
  } else if (op == Operator::kIn && operand.kind() == Options::Kind::kList) {
    for (const Options& item : operand.items()) test.AddOperand(item);
    std::sort(test.numbers_.begin(), test.numbers_.end());
    std::ranges::sort(test.texts_);
  } else {
    test.AddOperand(operand);
    if (!test.texts_.empty()) test.time_ = TimeParser().Parse(test.texts_.front());
  }
  return test;
}

void Condition::AddOperand(const Options& operand) {
  if (!operand.present()) {
    operand.Fail("null matches nothing; give a value, in quotes if it is the word null");
  }
  Decimal number;
  if (!operand.quoted() && Decimal::Parse(operand.Text(), number)) {
    numbers_.push_back(number);
  } else {
    texts_.push_back(operand.Text());
  }
}

Condition::Truth Condition::Test(Subject& subject) const {
  if (operator_ != Operator::kAll && operator_ != Operator::kNot) {
    const Value& value = subject.record[field_];
    return value.is_null() ? Truth::kUnknown : TestValue(subject, value);
  }
  Truth all = Truth::kTrue;
  for (const Condition& part : parts_) {
    all = std::min(all, part.Test(subject));
    if (all == Truth::kFalse) break;
  }
  const bool known = all == Truth::kTrue || all == Truth::kFalse;
  return operator_ == Operator::kNot && known ? TruthOf(all == Truth::kFalse) : all;
}

Condition::Truth Condition::TestValue(Subject& subject, const Value& value) const {
  if (pattern_) return TruthOf(pattern_->Matches(value.text));
  if (operator_ == Operator::kEq || operator_ == Operator::kIn || operator_ == Operator::kNe) {
    if (const std::optional<bool> equal = IsOperand(subject.record, value)) {
      return TruthOf(*equal == (operator_ != Operator::kNe));
    }
  } else if (const std::optional<std::strong_ordering> order = Compare(subject, value)) {
    if (std::is_eq(*order)) {
      return TruthOf(operator_ == Operator::kLe || operator_ == Operator::kGe);
    }
    return TruthOf(std::is_lt(*order) ==
                   (operator_ == Operator::kLt || operator_ == Operator::kLe));
  }
  subject.unreadable = this;
  return Truth::kUnreadable;
}

std::optional<bool> Condition::IsOperand(const Record& record, const Value& value) const {
  if (std::binary_search(texts_.begin(), texts_.end(), value.text, std::less<>())) return true;
  if (numbers_.empty()) return false;
  Decimal number;
  if (record.ParseNumber(value, number)) {
    return std::binary_search(numbers_.begin(), numbers_.end(), number);
  }
  // Other text is just unequal, but "1,5" under the wrong decimal mark may well be equal.
  if (Decimal::Parse(value.text, number, ',') || Decimal::Parse(value.text, number, '.'))
    return std::nullopt;
  return false;
}

std::optional<std::strong_ordering> Condition::Compare(Subject& subject, const Value& value) const {
  if (!numbers_.empty()) {
    Decimal number;
    if (subject.record.ParseNumber(value, number)) return number <=> numbers_.front();
    if (!subject.is_result || !value.is_number()) return std::nullopt;
    return ComparePrinted(value.text, numbers_.front().ToString());
  }
  if (!time_ || subject.times == nullptr) return value.text <=> texts_.front();
  const std::optional<Moment> time = subject.times->Parse(value.text);
  if (!time) return std::nullopt;
  return *time <=> *time_;
}

std::string Condition::WhyUnreadable(const Record& record) const {
  const Value& value = record[field_];
  return fmt::format("field {} in `where`: {}", label_,
                     time_ ? Quoted(value.text) +
                                 " is not a time that can be read in only one "
                                 "way; save it as ISO 8601, or use `matches`"
                           : WhyNotANumber(value.text, record.MarkOf(value)));
}

RecordFilter::RecordFilter(const Options& where, FieldList& fields) {
  if (!where.present()) return;
  condition_ = std::make_shared<const Condition>(
      Condition::OfFields(where, [&](const FieldRef& field) { return fields.Bind(field); }));
  times_ = std::make_shared<TimeParser>();
}

bool RecordFilter::Test(const Record& record, Emitter& out) {
  Condition::Subject subject{.record = record, .times = times_.get()};
  const Condition::Truth truth = condition_->Test(subject);
  if (truth == Condition::Truth::kUnreadable) out.Reject(subject.unreadable->WhyUnreadable(record));
  return truth == Condition::Truth::kTrue;
}

std::function<bool(std::span<const Value>, char)> MakeRowFilter(
    const Options& where, std::span<const std::string> header) {
  const auto bind = [&](const FieldRef& column) { return FindColumn(header, column); };
  return [condition = Condition::OfFields(where, bind), place = where.place()](
             std::span<const Value> cells, char mark) {
    Record row{.fields = cells, .decimal_mark = mark};
    Condition::Subject subject{.record = row, .is_result = true};
    Condition::Truth truth = condition.Test(subject);
    // A reducer prints numbers with a point, also into text.
    if (truth == Condition::Truth::kUnreadable && mark == ',') {
      row.decimal_mark = Decimal::kEitherMark;
      truth = condition.Test(subject);
    }
    if (truth != Condition::Truth::kUnreadable) return truth == Condition::Truth::kTrue;
    throw Error(
        fmt::format("{}: cannot filter the row that starts with {}: {}; or give the mapper's field "
                    "`as: number`, or rule the row out with `matches`",
                    place, Quoted(cells.front().text), subject.unreadable->WhyUnreadable(row)));
  };
}

}  // namespace refold
