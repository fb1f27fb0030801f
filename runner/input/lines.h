#pragma once

#include <algorithm>
#include <string_view>

#include "storage/base/byte_scanner.h"

// Lines end in LF, CRLF or CR.
namespace refold {

inline constexpr std::string_view kUtf8Bom = "\xEF\xBB\xBF";
inline constexpr ByteSet kLineEndings("\n\r");

inline bool IsBlank(char c) { return c == ' ' || c == '\t'; }

inline bool IsLineEnding(char c) { return c == '\n' || c == '\r'; }

inline bool IsBlankLine(std::string_view line) {
  for (const char c : line) {
    if (!IsBlank(c)) return false;
  }
  return true;
}

// Whether a CRLF starts at `position`, which is within the text.
inline bool IsCrLf(std::string_view text, size_t position) {
  return text[position] == '\r' && position + 1 < text.size() && text[position + 1] == '\n';
}

// Where the line after the one that ends at `end` starts.
inline size_t AfterLineEnding(std::string_view text, size_t end) {
  return end == text.size() ? end : end + (IsCrLf(text, end) ? 2 : 1);
}

// The length of the lines with endings that `text` starts with.
inline size_t WholeLines(std::string_view text) {
  return static_cast<size_t>(text.rend() - std::find_if(text.rbegin(), text.rend(), IsLineEnding));
}

}  // namespace refold
