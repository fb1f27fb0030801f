#include "storage/base/printed_number.h"

#include <algorithm>
#include <cstdlib>

namespace refold {
namespace {

constexpr char kNumberTag = 0x20;
// Far more than any double needs. An exponent of 1e-999999999 must not cost a gigabyte.
constexpr int64_t kMostAddedZeros = 1000;

size_t FindExponent(std::string_view printed) {
  return static_cast<size_t>(
      std::ranges::find_if(printed, [](char c) { return c == 'e' || c == 'E'; }) - printed.begin());
}

}  // namespace

std::string WithoutExponent(std::string_view printed) {
  const size_t exponent_at = FindExponent(printed);
  if (exponent_at == printed.size()) return std::string(printed);
  const size_t sign = printed.starts_with('-') ? 1 : 0;
  std::string digits(printed.substr(sign, exponent_at - sign));
  const auto whole = static_cast<int64_t>(std::min(digits.find('.'), digits.size()));
  std::erase(digits, '.');
  const int64_t size = std::ssize(digits);
  const int64_t exponent =
      std::strtol(std::string(printed.substr(exponent_at + 1)).c_str(), nullptr, 10);
  const int64_t point =
      whole + std::clamp(exponent, -whole - kMostAddedZeros, size - whole + kMostAddedZeros);
  if (point <= 0) {
    digits.insert(0, "0." + std::string(static_cast<size_t>(-point), '0'));
  } else if (point < size) {
    digits.insert(static_cast<size_t>(point), 1, '.');
  } else {
    digits.resize(static_cast<size_t>(point), '0');
  }
  const size_t last_whole = std::min(digits.find('.'), digits.size()) - 1;
  digits.erase(0, std::min(digits.find_first_not_of('0'), last_whole));
  return std::string(sign, '-') + digits;
}

void InvertFrom(Buffer& bytes, size_t start) {
  for (size_t i = start; i < bytes.size(); ++i) {
    bytes.data()[i] = static_cast<char>(~bytes.data()[i]);
  }
}

void AppendSortableNumber(Buffer& out, std::string_view printed) {
  if (FindExponent(printed) < printed.size()) [[unlikely]] {
    return AppendSortableNumber(out, WithoutExponent(printed));
  }
  const bool has_sign = printed.starts_with('-');
  printed.remove_prefix(has_sign ? 1 : 0);
  const size_t whole_digits = std::min(printed.find('.'), printed.size());
  while (printed.size() > whole_digits && (printed.back() == '0' || printed.back() == '.')) {
    printed.remove_suffix(1);
  }
  const bool negative = has_sign && printed != "0";
  out.Append(static_cast<char>(kNumberTag - (negative ? 1 : 0)));
  const size_t start = out.size();
  out.Append(static_cast<char>(whole_digits >> 8));
  out.Append(static_cast<char>(whole_digits));
  out.Append(printed);
  out.Append('\0');
  if (negative) InvertFrom(out, start);
}

std::strong_ordering ComparePrinted(std::string_view a, std::string_view b) {
  Buffer left;
  Buffer right;
  AppendSortableNumber(left, a);
  AppendSortableNumber(right, b);
  return left.view() <=> right.view();
}

}  // namespace refold
