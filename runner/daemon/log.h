#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace refold {

enum class LogLevel : uint8_t { kInfo, kWarning, kError };

// The daemon's log, on stderr, for as long as this lives. A reader that stalls loses lines, and
// holds up nothing.
class LogSession {
 public:
  explicit LogSession(LogLevel least);
  LogSession(const LogSession&) = delete;
  LogSession& operator=(const LogSession&) = delete;
  ~LogSession();
};

// Any thread may call these. Users' text in `line` must be Printable already.
void Log(LogLevel level, std::string_view line);
// The first few of `lines`, each after `lead`, then how many more there are.
void LogSome(LogLevel level, std::string_view lead, std::span<const std::string> lines);

// What to tell the user of an exception.
std::string DescribeFailure(const std::exception& failure);

}  // namespace refold
