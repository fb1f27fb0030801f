#include "tools/cli/terminal.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "storage/base/file.h"
#include "storage/base/text.h"

namespace refold {
namespace {

std::atomic<Monitor*> signalled_monitor = nullptr;

void HandleStopSignals(void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(SA_RESETHAND) | SA_RESTART;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
}

// Keeps the tabs and line ends that lay out the results.
std::string PrintableRows(std::string_view text) {
  std::string safe;
  for (size_t end = 0; (end = text.find_first_of("\t\n")) != std::string_view::npos;
       text.remove_prefix(end + 1)) {
    safe += Printable(text.substr(0, end)) + text[end];
  }
  return safe + Printable(text);
}

}  // namespace

void Print(std::string_view text) {
  static const File standard_output(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3),
                                    "the standard output");
  static const bool is_terminal = isatty(STDOUT_FILENO) != 0;
  is_terminal ? standard_output.Write(PrintableRows(text)) : standard_output.Write(text);
}

std::string FromHere(std::string_view message) {
  std::error_code ignored;
  const std::string here = Printable(std::filesystem::current_path(ignored).string()) + '/';
  if (here.size() == 1) return std::string(message);
  std::string shown;
  for (bool quoted = false; !message.empty(); message.remove_prefix(1)) {
    const bool starts_word = shown.empty() || shown.back() == ' ';
    if (!quoted && starts_word && message.size() > here.size() && message.starts_with(here)) {
      message.remove_prefix(here.size());
    }
    quoted = quoted != (message.front() == '"');
    shown += message.front();
  }
  return shown;
}

void Tell(std::string_view line) {
  const std::string text = FromHere(line) + '\n';
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void TellSome(std::string_view kind, std::span<const std::string> lines) {
  constexpr size_t kMostTold = 20;
  for (const std::string& line : lines.first(std::min(lines.size(), kMostTold))) {
    Tell(fmt::format("refold: {}: {}", kind, line));
  }
  if (lines.size() > kMostTold) {
    Tell(fmt::format("refold: {}: and {} more", kind, lines.size() - kMostTold));
  }
}

int ReportingErrors(const std::function<int()>& work) {
  try {
    return work();
  } catch (const Error& error) {
    Tell(fmt::format("refold: {}", error.what()));
    return error.kind() == Error::Kind::kUsage ? 2 : 1;
  } catch (const std::bad_alloc&) {
    Tell("refold: out of memory; what was committed is safe, so run again with a lower --memory");
  } catch (const std::exception& error) {
    Tell("refold: " + Printable(error.what()));
  }
  return 1;
}

StopOnSignal::StopOnSignal(Monitor& monitor) {
  signalled_monitor = &monitor;
  HandleStopSignals([](int) {
    if (Monitor* target = signalled_monitor) target->stop = true;
  });
}

StopOnSignal::~StopOnSignal() {
  HandleStopSignals(SIG_DFL);
  signalled_monitor = nullptr;
}

}  // namespace refold
