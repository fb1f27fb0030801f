#pragma once

#include <string_view>

#include "refold/buffer.h"
#include "refold/decimal.h"
#include "refold/value.h"

namespace refold {

inline constexpr size_t kMaxKeyBytes = size_t{1} << 20;

// An encoded key is its parts, one after another. Each starts with a tag above zero and delimits
// itself, so that byte order is the order of the output: null, then numbers, then text.
//
//   null    01
//   number  tag | 2 * whole part + (1 if a fraction follows), big-endian | fraction
//           The tag is 28 + the length of that field. A fraction byte is 2 * (two digits) + (1 if
//           another follows). A negative number has the tag 27 - length and its bytes inverted.
//   text    40 | the bytes, with 00 as 01 01 and 01 as 01 02 | 00
inline constexpr char kNullTag = 0x01;
inline constexpr char kTextTag = 0x40;
inline constexpr size_t kTextFramingBytes = 2;

void AppendTextPart(Buffer& out, std::string_view text);
void AppendNumberPart(Buffer& out, const Decimal& number);

// Builds a key of one or more parts. Reuse one: Clear keeps its memory.
class Key {
 public:
  Key& Clear() {
    bytes_.Clear();
    return *this;
  }
  Key& AddNull() {
    bytes_.Append(kNullTag);
    return *this;
  }
  Key& AddText(std::string_view text) {
    AppendTextPart(bytes_, text);
    return *this;
  }
  Key& AddNumber(const Decimal& number) {
    AppendNumberPart(bytes_, number);
    return *this;
  }

  // Padded.
  std::string_view encoded() const { return bytes_.view(); }

 private:
  Buffer bytes_;
};

// Reads the parts of an encoded key.
class KeyReader {
 public:
  explicit KeyReader(std::string_view encoded) : rest_(encoded) {}

  // False after the last part. `part` is valid until the next call.
  bool Next(Value& part);

 private:
  std::string_view rest_;
  Buffer scratch_;
};

// Appends the text of the first part of `encoded` to `out`, and drops the part from `encoded`.
Value::Kind DecodePart(std::string_view& encoded, Buffer& out);

bool HasNullPart(std::string_view encoded);

}  // namespace refold
