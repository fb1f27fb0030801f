#pragma once

#include <concepts>
#include <string>
#include <string_view>

#include "refold/buffer.h"
#include "refold/value.h"

namespace refold {

// Text as it stands inside a JSON string, without the quotes. Invalid UTF-8 becomes U+FFFD.
void AppendJsonEscaped(Buffer& out, std::string_view text);

// A piece of JSON text. Results hold numbers of any length, which a JSON library's values would
// round, so documents are put together from such pieces.
class Json {
 public:
  Json() = default;
  Json(std::string_view text);  // NOLINT(*-explicit-*): these convert, as a literal would
  Json(const std::string& text) : Json(std::string_view(text)) {}     // NOLINT(*-explicit-*)
  Json(const char* text) : Json(std::string_view(text)) {}            // NOLINT(*-explicit-*)
  Json(bool value) : text_(value ? "true" : "false") {}               // NOLINT(*-explicit-*)
  Json(std::integral auto number) : text_(std::to_string(number)) {}  // NOLINT(*-explicit-*)
  Json(double number);                                                // NOLINT(*-explicit-*)
  Json(const Value& value);                                           // NOLINT(*-explicit-*)

  // `text` is JSON already.
  static Json Raw(std::string text);
  static Json Object() { return Raw("{}"); }
  static Json Array() { return Raw("[]"); }
  // From a range of values, or of pairs of a name and a value.
  static Json ArrayOf(const auto& values) {
    Json array = Array();
    for (const auto& value : values) array.Add(value);
    return array;
  }
  static Json ObjectOf(const auto& members) {
    Json object = Object();
    for (const auto& [name, value] : members) object.Add(name, value);
    return object;
  }

  Json& Add(const Json& element);
  Json& Add(std::string_view name, const Json& value);

  const std::string& text() const { return text_; }

 private:
  std::string text_ = "null";
};

}  // namespace refold
