#include "jobs/fields/field.h"

#include <fmt/core.h>

#include <optional>

#include "jobs/fields/pattern.h"
#include "jobs/fields/time_bucket.h"
#include "jobs/fields/time_parser.h"
#include "jobs/names.h"
#include "storage/base/text.h"

namespace refold {
namespace {

bool IsTime(const Options& spec) {
  return spec["every"].present() || spec["time_format"].present() || spec["timezone"].present() ||
         spec["year"].present();
}

}  // namespace

struct Field::Steps {
  Buffer joined;
  std::optional<Pattern> extract;
  std::optional<TimeParser> time;
  std::optional<TimeBucket> bucket;
};

Field::Field(const Options& spec, FieldList& fields) {
  static const std::vector<std::string> keys = {
      "field", "name", "as", "optional", "extract", "every", "time_format", "timezone", "year"};
  const bool is_mapping = spec.kind() == Options::Kind::kMapping;
  if (is_mapping) spec.CheckKeys("a field", keys);
  const Options& sources = is_mapping ? spec.Required("field") : spec;
  if (sources.kind() == Options::Kind::kMapping || sources.items().empty()) {
    sources.Fail("expected a field's name or number");
  }
  for (const Options& source : sources.items()) {
    FieldRef field = ParseFieldRef(source);
    field.optional = spec["optional"].Flag(false);
    if (ids_.empty()) first_ = field;
    ids_.push_back(fields.Bind(std::move(field)));
  }
  name_ = spec["name"].Text(first_.name == FieldRef::kFile ? "file" : first_.name);
  as_number_ = spec["as"].Choice({"text", "number"}) == 1;

  if (ids_.size() > 1 || spec["extract"].present() || IsTime(spec)) {
    steps_ = std::make_unique<Steps>();
  }
  if (spec["extract"].present()) steps_->extract.emplace(spec["extract"]);
  if (IsTime(spec)) {
    if (as_number_) spec["as"].Fail("a time bucket is text; remove `as: number`");
    steps_->time.emplace(spec);
    steps_->bucket.emplace(spec);
  }
}

Field::Field(Field&&) noexcept = default;
Field& Field::operator=(Field&&) noexcept = default;
Field::~Field() = default;

FieldInfo Field::Info(bool fields_nullable) const {
  const bool may_be_null = fields_nullable && first_.name != FieldRef::kFile;
  return {.name = name_,
          .type = as_number_ ? FieldInfo::Type::kNumber : FieldInfo::Type::kText,
          .nullable = may_be_null || first_.optional || steps_ != nullptr};
}

bool Field::AddToKey(const Record& record, Emitter& out, Key& key) {
  Value value;
  if (!ReadText(record, out, value)) return false;
  Decimal number;
  if (value.is_null()) {
    key.AddNull();
  } else if (as_number_) {
    if (!Parse(record, out, value, number)) return false;
    key.AddNumber(number);
  } else if (value.is_number() && record.ParseNumber(value, number)) {
    key.AddText(Print(number));  // JSON's 1.50 and 1.5 are one key
  } else {
    key.AddText(value.text);
  }
  return true;
}

void Field::Reject(Emitter& out, std::string_view reason) const {
  out.Reject(fmt::format("field {}: {}",
                         first_.number != 0 ? std::to_string(first_.number) : Quoted(first_.name),
                         reason));
}

bool Field::ApplySteps(const Record& record, Emitter& out, Value& value) {
  if (ids_.size() > 1) value = Join(record);
  if (steps_->extract && !value.is_null()) {
    const std::optional<std::string_view> part = steps_->extract->Extract(value.text);
    value = part ? Value::Text(*part) : Value();
  }
  if (!steps_->time || !steps_->bucket || value.is_null()) return true;
  const std::optional<Moment> time = steps_->time->Parse(value.text);
  if (!time) {
    Reject(out, steps_->time->WhyNot(value.text));
    return false;
  }
  printed_.Clear();
  printed_.Append(steps_->bucket->StartOf(*time));
  value = Value::Text(printed_.view());
  return true;
}

Value Field::Join(const Record& record) {
  Buffer& joined = steps_->joined;
  joined.Clear();
  for (const FieldId id : ids_) {
    if (record[id].is_null()) return {};
    joined.Append(record[id].text);
    joined.Append(' ');
  }
  return Value::Text(joined.view().substr(0, joined.size() - 1));
}

bool Field::Parse(const Record& record, Emitter& out, const Value& value, Decimal& number) const {
  if (record.ParseNumber(value, number)) return true;
  Reject(out, WhyNotANumber(value.text, record.MarkOf(value)));
  return false;
}

bool Field::ToNumber(const Record& record, Emitter& out, Value& value) {
  Decimal number;
  if (!Parse(record, out, value, number)) return false;
  value = Value::Number(Print(number));
  return true;
}

std::string_view Field::Print(const Decimal& number) {
  printed_.Clear();
  printed_.SetEnd(number.Print(printed_.Reserve(Decimal::kMaxChars)));
  return printed_.view();
}

}  // namespace refold
