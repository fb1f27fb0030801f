#include "tools/cli/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <utility>

#include "storage/base/text.h"

namespace refold {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kFrame = std::chrono::milliseconds(100);
constexpr std::array kStageNames = {"scanning", "mapping", "reducing", "writing"};
constexpr size_t kBarWidth = 20;

std::string Describe(const Monitor& monitor, double seconds) {
  const std::string stage = kStageNames.at(static_cast<size_t>(monitor.stage.load()));
  const auto total = static_cast<double>(monitor.total_bytes);
  const double done = std::min(static_cast<double>(monitor.done_bytes), total);
  if (done == 0) return stage + "...";
  const auto filled = static_cast<size_t>(done / total * kBarWidth);
  return fmt::format("{} [{:-<{}}] {:3.0f}%  {}/s  {:.0f} s left", stage, std::string(filled, '#'),
                     kBarWidth, 100 * done / total,
                     FormatBytes(static_cast<uint64_t>(done / seconds)),
                     (total - done) / done * seconds);
}

void Draw(const std::string& line) {
  winsize size{};
  const size_t columns =
      ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
  // A line that wraps could not be drawn over.
  std::fputs(fmt::format("\r{:.{}}\x1b[K", line, columns - 1).c_str(), stderr);
}

}  // namespace

ProgressBar::ProgressBar(const std::string& label, const Monitor& monitor, bool wanted) {
  if (!wanted || isatty(STDERR_FILENO) == 0) return;
  drawer_ = std::jthread([label = Printable(label), &monitor](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any sleeper;
    Monitor::Stage stage = monitor.stage;
    Clock::time_point stage_began = Clock::now();
    while (!sleeper.wait_for(lock, stop, kFrame, [&] { return stop.stop_requested(); })) {
      if (std::exchange(stage, monitor.stage) != monitor.stage) stage_began = Clock::now() - kFrame;
      Draw(label + ": " +
           Describe(monitor, std::chrono::duration<double>(Clock::now() - stage_began).count()));
    }
    Draw("");
  });
}

}  // namespace refold
