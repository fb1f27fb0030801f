#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "refold/key.h"
#include "refold/mapper.h"
#include "refold/options.h"
#include "refold/record.h"

namespace refold {

// A field as a spec describes it: a name, a number, or a mapping that says what to make of it.
// The steps are: join a list with spaces, `extract`, then a time bucket or `as: number`.
class Field {
 public:
  Field(const Options& spec, FieldList& fields);
  Field(Field&&) noexcept;
  Field& operator=(Field&&) noexcept;
  ~Field();

  // The name is empty for a field that has only a number.
  FieldInfo Info(bool fields_nullable) const;

  // These reject the record and return false if it is bad. `value` lasts until the next call.
  bool Read(const Record& record, Emitter& out, Value& value) {
    if (!ReadText(record, out, value)) return false;
    return !as_number_ || value.is_null() || ToNumber(record, out, value);
  }
  bool AddToKey(const Record& record, Emitter& out, Key& key);

  // Of the record's field, if Read takes that as it stands.
  std::optional<FieldId> plain_id() const {
    return steps_ == nullptr && !as_number_ ? std::optional(ids_.front()) : std::nullopt;
  }

  // Rejects the record, naming this field.
  void Reject(Emitter& out, std::string_view reason) const;

 private:
  struct Steps;

  bool ReadText(const Record& record, Emitter& out, Value& value) {
    // Member by member: a wider copy would wait for the stores that have just set them.
    const Value& field = record[ids_.front()];
    value = {{field.text.data(), field.text.size()}, field.kind};
    return steps_ == nullptr || ApplySteps(record, out, value);
  }
  bool ApplySteps(const Record& record, Emitter& out, Value& value);
  Value Join(const Record& record);
  bool Parse(const Record& record, Emitter& out, const Value& value, Decimal& number) const;
  bool ToNumber(const Record& record, Emitter& out, Value& value);
  std::string_view Print(const Decimal& number);

  std::vector<FieldId> ids_;
  FieldRef first_;
  std::string name_;
  bool as_number_ = false;
  std::unique_ptr<Steps> steps_;  // null for a field that is taken as it stands
  Buffer printed_;
};

}  // namespace refold
