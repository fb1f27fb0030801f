#include "refold/decimal.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "storage/base/powers_of_ten.h"
#include "storage/base/print_whole.h"
#include "storage/base/printed_number.h"
#include "storage/base/short_number.h"
#include "storage/base/text.h"

namespace refold {
namespace {

enum class Parsed : uint8_t { kNumber, kNotANumber, kTooLong };

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

bool TakeSign(std::string_view& text) {
  if (text.empty()) return false;
  const bool negative = text.front() == '-';
  text.remove_prefix(static_cast<size_t>(negative) | static_cast<size_t>(text.front() == '+'));
  return negative;
}

std::string_view TakeDigits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, IsDigit));
  text.remove_prefix(digits.size());
  return digits;
}

[[gnu::noinline]] Parsed ParseAny(std::string_view text, char mark, Decimal& out) {
  text = TrimBlanks(text);
  const bool negative = TakeSign(text);
  std::string_view whole = TakeDigits(text);
  std::string_view fraction;
  if (text.starts_with(mark)) {
    text.remove_prefix(1);
    fraction = TakeDigits(text);
  }
  if (whole.empty() && fraction.empty()) return Parsed::kNotANumber;
  int64_t exponent = 0;
  if (text.starts_with('e') || text.starts_with('E')) {
    text.remove_prefix(1);
    const bool down = TakeSign(text);
    const std::string_view digits = TakeDigits(text);
    if (digits.empty()) return Parsed::kNotANumber;
    for (const char digit : digits) {
      exponent = std::min<int64_t>(exponent * 10 + (digit - '0'), 1L << 40);
    }
    if (down) exponent = -exponent;
  }
  if (!text.empty()) return Parsed::kNotANumber;

  fraction = fraction.substr(0, fraction.find_last_not_of('0') + 1);
  out = {};
  for (const std::string_view digits : {whole, fraction}) {
    for (const char digit : digits) {
      if (Magnitude(out.coefficient) >= kPowersOfTen[Decimal::kMaxDigits - 1]) {
        return Parsed::kTooLong;
      }
      out.coefficient = out.coefficient * 10 + (digit - '0');
    }
  }
  if (out.coefficient == 0) return Parsed::kNumber;
  const int64_t scale = static_cast<int64_t>(fraction.size()) - exponent;
  if (std::abs(scale) > Decimal::kMaxScale) return Parsed::kTooLong;
  if (scale >= 0) {
    out.scale = static_cast<uint32_t>(scale);
  } else if (!ShiftLeft(out.coefficient, static_cast<uint32_t>(-scale)) ||
             Magnitude(out.coefficient) >= kPowersOfTen[Decimal::kMaxDigits]) {
    return Parsed::kTooLong;
  }
  if (negative) out.coefficient = -out.coefficient;
  Normalize(out);
  return Parsed::kNumber;
}

char MarkIn(std::string_view text) { return text.find(',') == text.npos ? '.' : ','; }

bool MayGroupThousands(std::string_view text) {
  text = TrimBlanks(text);
  TakeSign(text);
  const std::string_view first = TakeDigits(text);
  return !first.empty() && first.size() <= 3 && first.front() != '0' && text.size() == 4 &&
         text.front() == MarkIn(text) && std::ranges::all_of(text.substr(1), IsDigit);
}

}  // namespace

bool Decimal::Parse(std::string_view text, Decimal& out, char decimal_mark) {
  if (decimal_mark == kEitherMark) [[unlikely]] {
    if (MayGroupThousands(text)) return false;
    decimal_mark = MarkIn(text);
  }
  ShortNumber number;
  if (!ParseShortNumber<Padding::kUnknown>(text, decimal_mark, number)) [[unlikely]] {
    return ParseAny(text, decimal_mark, out) == Parsed::kNumber;
  }
  number = WithoutTrailingZeros(number);
  out.coefficient = number.coefficient;
  out.scale = number.scale;
  return true;
}

std::string WhyNotANumber(std::string_view text, char decimal_mark) {
  if (MayGroupThousands(text)) {
    return fmt::format(
        "{0} may have a decimal mark or a thousands separator; set input.decimal: \"{1}\" if "
        "\"{1}\" is the decimal mark, or else save numbers without thousands separators",
        Quoted(text), MarkIn(text));
  }
  if (decimal_mark == Decimal::kEitherMark) decimal_mark = MarkIn(text);
  Decimal number;
  if (ParseAny(text, decimal_mark, number) == Parsed::kTooLong) {
    return fmt::format(
        "{} is past the limit of {} digits for a number; round it, or read it as text",
        Quoted(text), Decimal::kMaxDigits);
  }
  std::string cause = Quoted(text) + " is not a number";
  const char other_mark = decimal_mark == '.' ? ',' : '.';
  if (ParseAny(text, other_mark, number) == Parsed::kNumber) {
    return fmt::format("{}; if \"{}\" is its decimal mark, set input.decimal: \"{}\"", cause,
                       other_mark, other_mark);
  }
  std::string ungrouped(text);
  std::erase_if(ungrouped, [](char c) { return c == ',' || c == '.' || c == ' ' || c == '\''; });
  if (ParseAny(ungrouped, decimal_mark, number) == Parsed::kNumber) {
    return cause + "; save numbers without thousands separators";
  }
  if (std::ranges::any_of(text, IsDigit)) {
    return cause + "; save numbers as in -1234.5, without units, brackets or grouping";
  }
  return cause + "; if it stands for no value, list it in input.null_values";
}

char* Decimal::Print(char* out) const {
  *out = '-';
  out += coefficient < 0 ? 1 : 0;
  char* end = PrintWhole(out, Magnitude(coefficient));
  if (scale == 0) return end;
  const auto digits = static_cast<size_t>(end - out);
  const size_t moved = std::min<size_t>(digits, scale);
  const size_t whole = std::max<size_t>(digits - moved, 1);
  end = out + whole + 1 + scale;
  std::memmove(end - moved, out + digits - moved, moved);
  std::fill(out + digits - moved, end - moved, '0');
  out[whole] = '.';
  return end;
}

std::string Decimal::ToString() const {
  std::array<char, kMaxChars> text{};
  return {text.data(), Print(text.data())};
}

std::strong_ordering operator<=>(const Decimal& a, const Decimal& b) {
  Int128 left = a.coefficient;
  Int128 right = b.coefficient;
  // The side that overflows when the scales are made equal has the larger magnitude.
  if (a.scale < b.scale && !ShiftLeft(left, b.scale - a.scale)) return a.coefficient <=> 0;
  if (b.scale < a.scale && !ShiftLeft(right, a.scale - b.scale)) return 0 <=> b.coefficient;
  return left <=> right;
}

char* PrintDouble(char* out, double value) {
  char* const limit = out + Decimal::kMaxChars - 2;
  char* end = nullptr;
  if (std::abs(value) < 0x1p53) {
    end = std::to_chars(out, limit, value, std::chars_format::fixed).ptr;
  } else {
    // The fixed form would spell out the binary value where the shortest decimal has zeros.
    end = std::ranges::copy(WithoutExponent(fmt::format("{}", value)), out).out;
  }
  if (std::find(out, end, '.') != end) return end;
  *end++ = '.';
  *end++ = '0';
  return end;
}

std::string RoundNumber(std::string_view printed, unsigned decimals) {
  const std::string plain = WithoutExponent(printed);
  printed = plain;
  const bool negative = TakeSign(printed);
  std::string digits = "0" + std::string(TakeDigits(printed));
  std::string fraction(printed.substr(std::min<size_t>(1, printed.size())));
  bool carry = fraction.size() > decimals && fraction[decimals] >= '5';
  fraction.resize(decimals, '0');
  digits += fraction;
  for (auto digit = digits.rbegin(); carry; ++digit) {
    carry = *digit == '9';
    *digit = carry ? '0' : static_cast<char>(*digit + 1);
  }
  const size_t first = digits.find_first_not_of('0');
  digits.erase(0, std::min(first, digits.size() - decimals - 1));
  if (decimals > 0) digits.insert(digits.size() - decimals, 1, '.');
  return negative && first != std::string::npos ? '-' + digits : digits;
}

}  // namespace refold
