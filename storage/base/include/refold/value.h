#pragma once

#include <cstdint>
#include <string_view>

namespace refold {

// A field of a record, an emitted value, a part of a key or a cell of a row. It owns nothing.
struct Value {
  enum class Kind : uint8_t {
    kNull,
    kText,
    kNumber,  // `text` is a number whose decimal mark is a point
  };

  std::string_view text;
  Kind kind = Kind::kNull;

  static Value Text(std::string_view bytes) { return {bytes, Kind::kText}; }
  static Value Number(std::string_view digits) { return {digits, Kind::kNumber}; }

  bool is_null() const { return kind == Kind::kNull; }
  bool is_number() const { return kind == Kind::kNumber; }
};

}  // namespace refold
