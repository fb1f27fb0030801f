#include "runner/daemon/open_files.h"

#include <algorithm>

namespace refold {
namespace {

using std::chrono::nanoseconds;

constexpr std::chrono::seconds kPause{1};
constexpr std::chrono::seconds kGrace{60};

nanoseconds Age(const FileStat& stat) {
  return nanoseconds(NowNanos() - std::min(stat.modified, stat.changed));
}

}  // namespace

void OpenFiles::Note(const std::map<FileName, bool>& written) {
  const int64_t now = NowNanos();
  std::erase_if(closed_at_,
                [&](const auto& file) { return nanoseconds(now - file.second) > kPause; });
  for (const auto& [name, closed] : written) {
    if (closed) {
      closed_at_[name] = now;
    } else {
      closed_at_.erase(name);
    }
  }
}

IntakeOptions OpenFiles::Options() const {
  // A young file counts as open unless we saw it closed: its event may still be on the way. One
  // from the future has a clock that tells nothing.
  const auto is_open = [this](const FileName& name, const FileStat& stat) {
    return std::chrono::abs(Age(stat)) < kPause && !closed_at_.contains(name);
  };
  return {.grace = kGrace, .wait_out_grace = false, .leave_open_line = is_open};
}

std::optional<nanoseconds> OpenFiles::NextDeadline(const Catalog& catalog) {
  constexpr std::chrono::milliseconds kSlack{5};
  if (catalog.head().pending == 0) return {};
  nanoseconds soonest = kGrace;
  catalog.ForEachTroubledFile([&](FileRow&& file) {
    if (file.state != FileRow::State::kPending) return;
    // The pause may have ended since the file was read. So look soon after it, then ever
    // less often, and when the grace is over.
    const nanoseconds age = Age(file.stat);
    const nanoseconds next = age < kPause   ? kPause - age
                             : age < kGrace ? std::min<nanoseconds>(age - kPause, kGrace - age)
                                            : kPause;
    soonest = std::min(soonest, next);
  });
  return soonest + kSlack;
}

}  // namespace refold
