#include "jobs/reducers/field_column.h"

#include <fmt/core.h>

#include <optional>

#include "jobs/fields/field.h"
#include "jobs/fields/filter.h"
#include "jobs/fields/time_parser.h"

namespace refold {
namespace {

// A time is kept as "SECONDS.NANOS text", in fixed widths: it sorts by its instant, whatever its
// spelling and offset, and comes out as it was written.
constexpr size_t kOrderPrefixChars = 13 + 1 + 9 + 1;
constexpr int64_t kSecondsBias = 2'000'000'000'000;

class FieldReader : public ColumnReader {
 public:
  FieldReader(const Options& field, const Options& where, FieldReading reading, FieldList& fields)
      : filter_(where, fields), reading_(reading) {
    if (field.present()) field_.emplace(field, fields);
  }

  Value Read(const Record& record, Emitter& rejections) override {
    if (!filter_.Keeps(record, rejections)) return {};
    if (!field_) return Value::Text("");
    Value value;
    if (!field_->Read(record, rejections, value) || value.is_null()) return {};
    if (reading_ == FieldReading::kNumberOrTime) return NumberOrTime(record, value, rejections);
    return reading_ == FieldReading::kText ? Value::Text(value.text) : value;
  }

  std::optional<FieldId> PlainField() const override {
    const bool plain = field_ && filter_.keeps_all() && reading_ == FieldReading::kAsItIs;
    return plain ? field_->plain_id() : std::nullopt;
  }

 private:
  // Other text is refused: a stray "n/a" among numbers must not become their maximum.
  Value NumberOrTime(const Record& record, const Value& value, Emitter& rejections) {
    scratch_.Clear();
    char* const start = scratch_.Reserve(Decimal::kMaxChars);
    if (value.is_number()) return Value::Number(value.text);
    if (Decimal number; record.ParseNumber(value, number)) {
      if (record.decimal_mark == '.') return Value::Number(value.text);
      scratch_.SetEnd(number.Print(start));
      return Value::Number(scratch_.view());
    }
    if (const std::optional<Moment> time = times_.Parse(value.text)) {
      scratch_.SetEnd(
          fmt::format_to(start, "{}.{:09} ", time->seconds + kSecondsBias, time->nanos));
      scratch_.Append(value.text);
      return Value::Text(scratch_.view());
    }
    field_->Reject(rejections, WhyNotANumber(value.text, record.MarkOf(value)) +
                                   "; to compare as text, write the column as {of: ..., as: text}");
    return {};
  }

  std::optional<Field> field_;
  RecordFilter filter_;
  FieldReading reading_;
  TimeParser times_;
  Buffer scratch_;
};

}  // namespace

Column ReadingField(Column column, const Options& field, const Options& where,
                    FieldReading reading) {
  if (!field.present() && !where.present()) return column;
  column.reader = [field, where, reading](FieldList& fields) {
    return std::make_unique<FieldReader>(field, where, reading, fields);
  };
  if (reading == FieldReading::kNumberOrTime) {
    column.show = [](std::string_view text) {
      return std::string(WithoutOrderPrefix(Value::Text(text)).text);
    };
  }
  return column;
}

Value WithoutOrderPrefix(Value value) {
  if (value.kind == Value::Kind::kText) {
    value.text.remove_prefix(std::min(kOrderPrefixChars, value.text.size()));
  }
  return value;
}

}  // namespace refold
