#include "runner/daemon/http.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/url/encode.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <charconv>
#include <ranges>

#include "jobs/names.h"
#include "refold/error.h"
#include "runner/daemon/log.h"
#include "storage/base/text.h"

namespace refold {
namespace {

namespace urls = boost::urls;

std::string Decoded(std::string_view text, bool in_query) {
  const auto valid = urls::make_pct_string_view(text);
  if (!valid) {
    throw Error(Quoted(text) + " is not percent-encoded; write a % as %25", Error::Kind::kUsage);
  }
  return valid->decode(urls::encoding_opts(/*space_as_plus_=*/in_query));
}

std::pair<std::string_view, std::string_view> SplitAt(std::string_view text, char separator) {
  const size_t at = text.find(separator);
  return {text.substr(0, at), at == std::string_view::npos ? "" : text.substr(at + 1)};
}

}  // namespace

// Piece by piece, since a strict parser would refuse what curl sends for a key such as `a|b`.
void Request::ParseTarget() {
  const auto [location, parameters] = SplitAt(target, '?');
  if (!location.starts_with('/')) throw Error("the path must start with /", Error::Kind::kUsage);
  for (const auto segment : std::views::split(location.substr(1), '/'))
    path.push_back(Decoded({segment.begin(), segment.end()}, false));
  for (const auto parameter : std::views::split(parameters, '&')) {
    const auto [name, value] = SplitAt({parameter.begin(), parameter.end()}, '=');
    if (!name.empty()) query.emplace_back(Decoded(name, true), Decoded(value, true));
  }
}

void Request::CheckParameters(const std::vector<std::string>& known) const {
  for (const auto& [name, value] : query) {
    if (std::ranges::count(known, name) == 0) {
      throw Error("unknown parameter " + Quoted(name) + Suggestion(name, known),
                  Error::Kind::kUsage);
    }
  }
}

std::string_view Request::Header(std::string_view name) const {
  const auto header = std::ranges::find(headers, name, &NamedTexts::value_type::first);
  return header == headers.end() ? std::string_view() : header->second;
}

std::vector<std::string> Request::Parameters(std::string_view name) const {
  std::vector<std::string> values;
  for (const auto& [key, value] : query) {
    if (key == name) values.push_back(value);
  }
  return values;
}

std::optional<uint64_t> Request::Number(std::string_view name) const {
  const std::vector<std::string> values = Parameters(name);
  if (values.empty() || values.back().empty()) return {};
  return ParseWholeNumber(name, values.back());
}

uint64_t ParseWholeNumber(std::string_view what, std::string_view text) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc() && end == text.data() + text.size()) return number;
  throw Error(fmt::format("{} must be a whole number, not {}", what, Quoted(text)),
              Error::Kind::kUsage);
}

Response JsonResponse(const Json& body, int status) {
  return {.status = status, .body = body.text() + '\n'};
}

Response ErrorResponse(int status, std::string_view message) {
  return JsonResponse(Json::Object().Add("error", message), status);
}

Response ErrorResponse(const std::exception& failure) {
  const auto* error = dynamic_cast<const Error*>(&failure);
  const Error::Kind kind = error != nullptr ? error->kind() : Error::Kind::kFailure;
  const int status = kind == Error::Kind::kUsage ? 400 : kind == Error::Kind::kFailure ? 500 : 503;
  return ErrorResponse(status, DescribeFailure(failure));
}

std::string PercentEncoded(std::string_view text) {
  return urls::encode(text, urls::unreserved_chars);
}

}  // namespace refold
