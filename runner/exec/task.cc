#include "runner/exec/task.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "jobs/names.h"
#include "refold/error.h"
#include "runner/input/format.h"
#include "runner/input/lines.h"
#include "storage/base/text.h"

namespace refold {
namespace {

using namespace std::chrono_literals;

constexpr size_t kTailBytes = 2048;
constexpr size_t kLongestReport = size_t{64} << 10;
constexpr uint64_t kFloodBytes = uint64_t{256} << 20;
constexpr size_t kMostCounters = 10'000;
// How long a process that a script leaves behind may keep the script's output open in silence.
constexpr auto kStragglerGrace = 2s;
constexpr std::string_view kReport = "reporter:";
constexpr std::string_view kCounterReport = "reporter:counter:";

Variables Merged(Variables first, const Variables& second) {
  first.insert(second.begin(), second.end());
  return first;
}

void DropFront(Buffer& buffer, size_t bytes) {
  if (bytes == 0) return;
  std::memmove(buffer.data(), buffer.data() + bytes, buffer.size() - bytes);
  buffer.Truncate(buffer.size() - bytes);
}

}  // namespace

Task::Task(const Script& script, Variables variables, LineSink sink,
           std::function<void()> check_stop)
    : script_(script),
      sink_(std::move(sink)),
      check_stop_(std::move(check_stop)),
      process_(script.program, script.command, script.folder,
               Merged(std::move(variables), script.variables)) {}

void Task::Write(std::string_view text) {
  progressed_at_ = Clock::now();
  while (!text.empty()) {
    if (!Step(text)) CheckEnding(/*input_left=*/true);
  }
}

Counters Task::Finish() {
  process_.CloseInput();
  progressed_at_ = Clock::now();
  for (std::string_view nothing; Step(nothing);) continue;
  CheckEnding(process_.unread_bytes() > 0);
  TakeOutput(out_.size(), /*last=*/true);
  TakeErrors(/*last=*/true);
  return std::move(counters_);
}

bool Task::Step(std::string_view& input) {
  check_stop_();
  const size_t input_size = input.size();
  const size_t out_size = out_.size();
  const size_t err_size = err_.size();
  // No event tells of its end, which comes just after its outputs close.
  process_.Exchange(input, out_, err_, process_.outputs_closed() ? 1ms : 50ms);
  err_bytes_since_ += err_.size() - err_size;

  bool progressed = input.size() != input_size;
  progressed |= TakeOutput(out_size, /*last=*/false);
  progressed |= TakeErrors(/*last=*/false);
  if (progressed) err_bytes_since_ = 0;
  if (!progressed) {
    const size_t unread = process_.unread_bytes();
    progressed = std::exchange(unread_bytes_, unread) != unread;
  }
  if (!ending_) {
    ending_ = process_.Ending();
    progressed = progressed || ending_.has_value();
  }
  const Clock::time_point now = Clock::now();
  if (progressed) progressed_at_ = now;

  if (ending_) return !process_.outputs_closed() && now - progressed_at_ < kStragglerGrace;
  if (err_bytes_since_ > kFloodBytes) {
    Fail("wrote more than " + FormatBytes(kFloodBytes) +
         " to stderr without reading or writing a line, and was stopped");
  }
  if (script_.timeout > 0ms && now - progressed_at_ > script_.timeout) {
    Fail(
        fmt::format("timed out: for {:g} s it neither read, wrote nor reported; if it needs "
                    "longer, raise its timeout",
                    std::chrono::duration<double>(script_.timeout).count()));
  }
  return true;
}

// Bytes before `from` hold no line ending. True if there are any after it.
bool Task::TakeOutput(size_t from, bool last) {
  const std::string_view text = out_.view();
  size_t start = 0;
  ByteScanner endings(text.substr(from), kLineEndings);
  for (size_t end = from + endings.Next(); end < text.size(); end = from + endings.Next()) {
    const bool completes_crlf = out_ended_in_cr_ && end == start && text[end] == '\n';
    if (!completes_crlf) sink_(text.substr(start, end - start));
    out_ended_in_cr_ = text[end] == '\r';
    start = end + 1;
  }
  if (text.size() - start > kMaxRecordBytes) {
    Fail("wrote a line that is past the limit of " + FormatBytes(kMaxRecordBytes));
  }
  if (last && start < text.size()) sink_(text.substr(start));
  DropFront(out_, start);
  return text.size() > from;
}

// True if it reported something.
bool Task::TakeErrors(bool last) {
  bool reported = false;
  std::string_view text = err_.view();
  while (!text.empty()) {
    const size_t end = text.find('\n');
    if (end == std::string_view::npos && !last && text.size() < kLongestReport) break;
    const std::string_view line = text.substr(0, end == std::string_view::npos ? end : end + 1);
    text.remove_prefix(line.size());
    if (line.starts_with(kCounterReport)) Count(line.substr(kCounterReport.size()));
    if (line.starts_with(kReport)) {
      reported = true;
    } else {
      err_tail_ += line;
      if (err_tail_.size() > 2 * kTailBytes) err_tail_.erase(0, err_tail_.size() - kTailBytes);
    }
  }
  DropFront(err_, err_.size() - text.size());
  return reported;
}

// "group,name,amount". Like Hadoop, it passes over a report in any other form.
void Task::Count(std::string_view report) {
  report = TrimBlanks(report.substr(0, report.find_first_of("\r\n")));
  if (std::ranges::count(report, ',') != 2) return;
  std::string_view digits = report.substr(report.rfind(',') + 1);
  if (digits.starts_with('+')) digits.remove_prefix(1);
  int64_t amount = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), amount);
  if (error != std::errc() || end != digits.end()) return;
  std::string name(report.substr(0, report.rfind(',')));
  name[name.find(',')] = '.';
  int64_t& total = counters_[name];
  if (__builtin_add_overflow(total, amount, &total) || counters_.size() > kMostCounters) {
    err_.Clear();
    Fail(fmt::format("is past the limit of {} counters of 64 bits, at {}", kMostCounters,
                     Quoted(name)));
  }
}

void Task::CheckEnding(bool input_left) {
  if (const std::string ending = ending_.value_or(""); !ending.empty()) Fail(ending);
  if (input_left) Fail("stopped reading early; it must read its input to the end");
}

void Task::Fail(const std::string& what) {
  err_tail_ += err_.view();
  std::string_view tail = err_tail_;
  if (tail.size() > kTailBytes) tail.remove_prefix(tail.size() - kTailBytes);
  std::string message =
      fmt::format("the {} {} {}", script_.role, Quoted(Joined(script_.command, " ")), what);
  const std::vector<std::string_view> lines = SplitAtAny(tail, "\r\n");
  if (!lines.empty()) message += "; its stderr ends:";
  for (const std::string_view line : lines) message += "\n    " + Printable(line);
  throw Error(message);
}

}  // namespace refold
