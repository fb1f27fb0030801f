// The daemon, killed and on a full disk.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <csignal>
#include <mutex>
#include <thread>

#include "tests/faults/trial.h"
#include "tests/support/archives.h"

namespace refold {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// The daemon leaves out a last line without an ending for a second, which is neither answer.
void ChangeInputAndEndLines(Trial& trial, size_t steps) {
  trial.ChangeInput(steps);
  for (const auto& entry : std::filesystem::recursive_directory_iterator(trial / "in")) {
    const std::string path = entry.path();
    const std::string ending = path.ends_with(".gz")    ? Gzip("\n")
                               : path.ends_with(".zst") ? Zstd("\n")
                                                        : "\n";
    if (entry.is_regular_file() && !trial.Read(path).ends_with(ending)) trial.Append(path, ending);
  }
}

// `refold watch` on a trial, with its calls judged on another thread.
class Watch {
 public:
  Watch(Trial& trial, Supervised::Judge judge)
      : trial_(trial),
        supervised_(trial.path(), {{"watch", "job.yaml"}}),
        judge_(std::move(judge)),
        server_([this] {
          supervised_.Serve([this](const Call& call) {
            const std::lock_guard lock(mutex_);
            return judge_(call);
          });
          ended_ = true;
        }) {}
  ~Watch() { Signal(SIGKILL); }

  void Signal(int number) { supervised_.program().Signal(number); }

  // Between two of its calls.
  void ChangeInput() {
    const std::lock_guard lock(mutex_);
    ChangeInputAndEndLines(trial_, 1);
  }

  // False if it ends first.
  bool AwaitAnswer() {
    for (const auto deadline = Clock::now() + 60s; !ended_; std::this_thread::sleep_for(2ms)) {
      if (trial_.Exists("out.tsv") && trial_.Read("out.tsv") == trial_.answer()) return true;
      if (Clock::now() < deadline) continue;
      ADD_FAILURE() << "it did not catch up: " << supervised_.program().err();
      break;
    }
    return false;
  }

  Outcome Stop(int signal) {
    Signal(signal);
    server_.join();
    return supervised_.program().Wait();
  }

 private:
  Trial& trial_;
  Supervised supervised_;
  Supervised::Judge judge_;
  std::mutex mutex_;
  std::atomic<bool> ended_ = false;
  std::jthread server_;
};

void PublishAtOnce(const Trial& trial) {
  trial.Append("job.yaml", "watch: {output_interval: 1ms}\n");
}

// Feeds it changes until a kill comes, a random time after a random call. `published` is the last
// answer that it was seen to reach.
void KillOnce(Trial& trial, std::string& published) {
  size_t calls_left = 1 + trial.random().Below(150);
  const std::chrono::microseconds delay(trial.random().Below(1000));
  std::atomic<bool> due = false;
  Watch watch(trial, [&](const Call& call) {
    if (call.changes_disk() && --calls_left == 0) {
      due = true;
      due.notify_all();
    }
    return 0;
  });
  std::jthread killer([&] {
    due.wait(false);
    std::this_thread::sleep_for(delay);
    watch.Signal(SIGKILL);
  });
  while (watch.AwaitAnswer()) {
    published = trial.answer();
    trial.NoteCommitted();
    watch.ChangeInput();
  }
  due = true;
  due.notify_all();
  killer.join();
  const Outcome outcome = watch.Stop(SIGKILL);
  EXPECT_EQ(outcome.status, 128 + SIGKILL) << outcome.err;
}

TEST(DaemonFault, KillsAtRandomMoments) {
  size_t kills = 0;
  for (uint64_t seed = 0; seed < Rounds(); ++seed) {
    Trial trial(seed);
    PublishAtOnce(trial);
    ChangeInputAndEndLines(trial, 8);
    std::string published;
    for (int left = 15; left > 0 && !HasFailure(); --left, ++kills) {
      SCOPED_TRACE(fmt::format("seed {}, after {} kills", seed, kills));
      KillOnce(trial, published);
      // A scan that is under way may see a rename and not yet the change after it, which makes a
      // new generation of the old answer.
      const bool is_as_before =
          !published.empty() && trial.Output() == published && trial.Read("out.tsv") == published;
      if (!is_as_before) trial.ExpectWhole(/*reported=*/false);
      trial.NoteCommitted();
    }
    trial.ExpectRecovery();
  }
  Tally("kills of the daemon", kills);
}

// The disk fills at write number `point`, for longer than the daemon's first pause. False if its
// start and two updates took fewer writes.
bool FillDiskAt(uint64_t seed, size_t point) {
  Trial trial(seed);
  PublishAtOnce(trial);
  ChangeInputAndEndLines(trial, 8);
  size_t writes = 0;
  std::optional<Clock::time_point> freed_at;
  Watch watch(trial, [&](const Call& call) {
    if (!call.needs_space() || writes++ < point) return 0;
    if (!freed_at) freed_at = Clock::now() + 150ms;
    return Clock::now() < *freed_at ? ENOSPC : 0;
  });
  for (int updates = 0; updates < 2 && watch.AwaitAnswer(); ++updates) watch.ChangeInput();
  EXPECT_TRUE(watch.AwaitAnswer());
  const Outcome outcome = watch.Stop(SIGTERM);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  trial.ExpectWhole(/*reported=*/true);
  trial.ExpectRecovery();
  return freed_at.has_value();
}

TEST(DaemonFault, RecoversByItselfFromAFullDiskAtEachWrite) {
  constexpr size_t kMostWrites = 160;
  size_t tried = 0;
  for (uint64_t seed = 0; seed < Rounds(); ++seed) {
    for (const size_t point : Points(kMostWrites, 8)) {
      SCOPED_TRACE(fmt::format("seed {}, write {}", seed, point));
      if (HasFailure() || !FillDiskAt(seed, point)) break;
      ++tried;
    }
  }
  EXPECT_GT(tried, 0);
  Tally("full disks under the daemon", tried);
}

}  // namespace
}  // namespace refold
