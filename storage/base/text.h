#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace refold {

// Text that is safe to show on a terminal: control characters and invalid UTF-8 become escapes.
std::string Printable(std::string_view text);

// Users' text for a message: printable, in quotes, and cut short if it is long.
std::string Quoted(std::string_view text);

// "512 B", "1.5 MiB".
std::string FormatBytes(uint64_t bytes);

// "1 file", "12,000 files".
std::string Counted(uint64_t count, std::string_view noun);

// The pieces between any of the `separators`, but for the empty ones.
std::vector<std::string_view> SplitAtAny(std::string_view text, std::string_view separators);

// Without the spaces and tabs around it.
inline std::string_view TrimBlanks(std::string_view text) {
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) text.remove_suffix(1);
  return text;
}

}  // namespace refold
