#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "runner/exec/script.h"
#include "storage/catalog_rows.h"

namespace refold {

// One run of a script, under Hadoop Streaming's protocol. Its output is read while its input is
// written, so neither side can block the other. Whatever goes wrong with it throws an Error that
// ends with the end of its stderr.
class Task {
 public:
  // Gets each line of stdout, padded and without its ending.
  using LineSink = std::function<void(std::string_view line)>;

  // `check_stop` is called many times a second, and may throw.
  Task(const Script& script, Variables variables, LineSink sink, std::function<void()> check_stop);

  void Write(std::string_view text);
  // Waits for it to succeed, and returns the counters that it reported.
  Counters Finish();

 private:
  using Clock = std::chrono::steady_clock;

  // False once it has ended, and all that it wrote has been read.
  bool Step(std::string_view& input);
  bool TakeOutput(size_t from, bool last);
  bool TakeErrors(bool last);
  void Count(std::string_view report);
  void CheckEnding(bool input_left);
  [[noreturn]] void Fail(const std::string& what);

  const Script& script_;
  LineSink sink_;
  std::function<void()> check_stop_;
  Process process_;
  std::optional<std::string> ending_;
  Buffer out_;  // these two hold lines that have not ended
  Buffer err_;
  bool out_ended_in_cr_ = false;
  std::string err_tail_;
  Counters counters_;

  Clock::time_point progressed_at_;
  uint64_t err_bytes_since_ = 0;
  size_t unread_bytes_ = 0;
};

}  // namespace refold
