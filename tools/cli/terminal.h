#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "runner/engine/monitor.h"

namespace refold {

// Writes results to stdout. On a terminal, control characters in them become escapes.
void Print(std::string_view text);

// Makes the paths in a message relative where they lie below the working directory. Messages are
// made and stored with whole paths, which hold wherever they are read. Quoted text is left alone.
std::string FromHere(std::string_view message);

// Writes a line to stderr, as seen FromHere.
void Tell(std::string_view line);
// "refold: KIND: line" for the first few, then how many more there are.
void TellSome(std::string_view kind, std::span<const std::string> lines);

// Runs `work`; if it throws, tells why and returns the exit status for that.
int ReportingErrors(const std::function<int()>& work);

// While it lives, the first SIGINT or SIGTERM asks `monitor` to stop, so that work is saved.
class StopOnSignal {
 public:
  explicit StopOnSignal(Monitor& monitor);
  StopOnSignal(const StopOnSignal&) = delete;
  StopOnSignal& operator=(const StopOnSignal&) = delete;
  ~StopOnSignal();
};

}  // namespace refold
