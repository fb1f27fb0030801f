#include "runner/output/json.h"

#include <fmt/core.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <boost/json/serialize.hpp>

namespace refold {

void AppendJsonEscaped(Buffer& out, std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(text, is_plain)) {
    out.Append(text);
    return;
  }
  std::string valid;
  icu::UnicodeString::fromUTF8({text.data(), static_cast<int32_t>(text.size())})
      .toUTF8String(valid);
  const std::string quoted = boost::json::serialize(boost::json::string_view(valid));
  out.Append(std::string_view(quoted).substr(1, quoted.size() - 2));
}

Json::Json(std::string_view text) {
  Buffer escaped;
  AppendJsonEscaped(escaped, text);
  text_ = fmt::format("\"{}\"", escaped.view());
}

Json::Json(double number) : text_(fmt::format("{}", number)) {}

Json::Json(const Value& value) {
  if (!value.is_null()) {
    text_ = value.is_number() ? std::string(value.text) : Json(value.text).text_;
  }
}

Json Json::Raw(std::string text) {
  Json json;
  json.text_ = std::move(text);
  return json;
}

Json& Json::Add(const Json& element) {
  const char closing = text_.back();
  text_.pop_back();
  if (text_.size() > 1) text_ += ',';
  text_ += element.text_;
  text_ += closing;
  return *this;
}

Json& Json::Add(std::string_view name, const Json& value) {
  return Add(Raw(Json(name).text_ + ':' + value.text_));
}

}  // namespace refold
