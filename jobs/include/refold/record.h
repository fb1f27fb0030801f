#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "refold/decimal.h"
#include "refold/value.h"

namespace refold {

// The file that records come from.
struct SourceFile {
  std::string path;       // below its input's root; what `$file` gives
  std::string full_path;  // to open it, and for messages
};

// A field that a job reads.
struct FieldRef {
  static constexpr std::string_view kFile = "$file";

  size_t number = 0;  // from 1; 0 if the field is named
  std::string name;
  bool optional = false;  // a record without it gets null instead of being bad
  std::string place;      // in the spec, for errors
};

using FieldId = size_t;

// The fields that a job reads from one input. Formats parse no others.
class FieldList {
 public:
  // Binding a field twice gives the same id.
  FieldId Bind(FieldRef field);
  std::span<const FieldRef> fields() const { return fields_; }

 private:
  std::vector<FieldRef> fields_;
};

// One record. Its text is valid UTF-8, and lasts until Map returns.
struct Record {
  std::string_view text;          // without its line ending; padded (see buffer.h)
  std::span<const Value> fields;  // by FieldId
  uint64_t line = 0;              // where it starts, from 0 at the start of its segment
  char decimal_mark = '.';        // of numbers in text fields

  const Value& operator[](FieldId id) const { return fields[id]; }

  char MarkOf(const Value& value) const { return value.is_number() ? '.' : decimal_mark; }
  // If false, WhyNotANumber(value.text, MarkOf(value)) has the reason.
  bool ParseNumber(const Value& value, Decimal& out) const {
    return Decimal::Parse(value.text, out, MarkOf(value));
  }
};

}  // namespace refold
