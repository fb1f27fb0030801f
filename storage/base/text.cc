#include "storage/base/text.h"

#include <fmt/core.h>
#include <unicode/utf8.h>

#include <array>

namespace refold {

std::string Printable(std::string_view text) {
  std::string out;
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  for (size_t at = 0; at < text.size();) {
    const size_t start = at;
    UChar32 character = 0;
    U8_NEXT(bytes, at, text.size(), character);
    if (character == '\t') {
      out += "\\t";
    } else if (character == '\n') {
      out += "\\n";
    } else if (character == '\r') {
      out += "\\r";
    } else if (character < 0x20 || (character >= 0x7F && character < 0xA0)) {
      for (size_t i = start; i < at; ++i) out += fmt::format("\\x{:02x}", bytes[i]);
    } else {
      out += text.substr(start, at - start);
    }
  }
  return out;
}

std::string Quoted(std::string_view text) {
  size_t shown = 60;
  if (text.size() <= shown) return '"' + Printable(text) + '"';
  while (shown > 56 && U8_IS_TRAIL(text[shown])) --shown;
  return '"' + Printable(text.substr(0, shown)) + "...\"";
}

std::string FormatBytes(uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB"};
  double amount = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return fmt::format("{:.1f} {}", amount, kUnits[unit]);
}

std::string Counted(uint64_t count, std::string_view noun) {
  std::string digits = std::to_string(count);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return fmt::format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

std::vector<std::string_view> SplitAtAny(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (size_t end = 0, start = 0;
       (start = text.find_first_not_of(separators, end)) != std::string_view::npos;) {
    end = text.find_first_of(separators, start);
    pieces.push_back(text.substr(start, end - start));
  }
  return pieces;
}

}  // namespace refold
