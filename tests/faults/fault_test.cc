// Kills, power losses and failing calls, at each point of each scenario in turn.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <thread>

#include "tests/faults/scenarios.h"

namespace refold {
namespace {

using CallFilter = std::function<bool(const Call&)>;
using Loss = Disk::Loss;

constexpr int kKilled = 128 + SIGKILL;
constexpr std::array kLosses = {Loss::kEverything, Loss::kBytes, Loss::kSome};

// Answers `answer` to call number `point` of those that the filter takes, and if it `lasts`, to
// all after it.
struct Strike {
  CallFilter filter;
  int answer = kDie;
  bool lasts = false;
  size_t point = 0;
  size_t seen = 0;
  std::string struck;

  int operator()(const Call& call) {
    if (!filter(call) || seen++ < point || (!lasts && !struck.empty())) return 0;
    if (struck.empty()) struck = call.Describe();
    return answer;
  }
};

class Fault : public testing::TestWithParam<size_t> {
 protected:
  static const Scenario& scenario() { return Scenarios()[GetParam()]; }

  // Each try costs about three times as much on shards.
  static size_t Sample(size_t usual) {
    return scenario().name.starts_with("Sharded") ? usual / 2 : usual;
  }

  static Outcome RunUnder(const Trial& trial, const Supervised::Judge& judge) {
    return Supervised(trial.path(), scenario().invocation).Run(judge);
  }

  static void ExpectWholeAndRecovery(const Trial& trial, bool reported) {
    trial.ExpectWhole(reported);
    if (scenario().expect_rest_whole) scenario().expect_rest_whole(trial, reported);
    trial.ExpectRecovery();
  }

  // `round` gets a prepared trial, and returns how many faults it tried.
  static void ForEachRound(std::string_view what, const std::function<size_t(Trial&)>& round) {
    size_t tried = 0;
    for (uint64_t number = 0; number < Rounds() && !HasFailure(); ++number) {
      const uint64_t seed = number * Scenarios().size() + GetParam();
      Trial trial = scenario().job ? Trial(*scenario().job, seed) : Trial(seed);
      SCOPED_TRACE(fmt::format("seed {}, {}", seed, trial.job().name));
      scenario().prepare(trial);
      tried += round(trial);
    }
    EXPECT_GT(tried, 0);
    Tally(what, tried);
  }

  // Runs the scenario without a fault.
  static size_t CountCalls(const Trial& trial, const CallFilter& filter) {
    size_t count = 0;
    bool took_its_path = false;
    const Outcome outcome = RunUnder(trial, [&](const Call& call) {
      count += filter(call) ? 1 : 0;
      took_its_path = took_its_path || (call.kind == scenario().telling_kind &&
                                        call.path.ends_with(scenario().telling_suffix));
      return 0;
    });
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_TRUE(took_its_path);
    return count;
  }

  static void StrikeEachCall(std::string_view what, const Strike& model,
                             const std::function<void(Trial&, const Outcome&)>& check) {
    ForEachRound(what, [&](Trial& trial) {
      const Image start = TakeImage(trial);
      size_t tried = 0;
      for (const size_t point : Points(CountCalls(trial, model.filter), Sample(12))) {
        RestoreImage(trial, start);
        Strike strike = model;
        strike.point = point;
        const Outcome outcome = RunUnder(trial, std::ref(strike));
        // Threads make the number of calls vary a little.
        if (strike.struck.empty()) continue;
        SCOPED_TRACE(fmt::format("call {}, {}: {}", point, strike.struck, outcome.err));
        check(trial, outcome);
        ExpectWholeAndRecovery(trial, /*reported=*/outcome.status == 0 ||
                                          (outcome.status == kKilled && !outcome.out.empty()));
        ++tried;
      }
      return tried;
    });
  }

  // The program either copes or names the cause, and never takes it for damage.
  static void FailEachCall(std::string_view what, const Strike& model) {
    StrikeEachCall(what, model, [&](Trial& trial, const Outcome& outcome) {
      if (outcome.status == 0) return;
      EXPECT_EQ(outcome.status, 1);
      EXPECT_NE(outcome.err.find(std::strerror(model.answer)), std::string::npos);
      EXPECT_EQ(outcome.err.find("damaged"), std::string::npos);
      if (model.lasts) trial.ExpectNoLitter();
      if (model.answer == ENOSPC) {
        EXPECT_EQ(trial.TemporaryFolders(), std::vector<std::string>());
      }
    });
  }
};

TEST_P(Fault, KillAtEachCall) {
  StrikeEachCall(
      "kills at a call", {&Call::changes_disk},
      [](Trial& /*trial*/, const Outcome& outcome) { EXPECT_EQ(outcome.status, kKilled); });
}

TEST_P(Fault, FullDiskAtEachWrite) {
  FailEachCall("full disks", {&Call::needs_space, ENOSPC, /*lasts=*/true});
}

TEST_P(Fault, IoErrorAtEachCall) {
  FailEachCall("I/O errors", {[](const Call& call) { return call.path != "job.yaml"; }, EIO});
}

TEST_P(Fault, TooManyFilesAtEachOpen) {
  FailEachCall("refused opens", {&Call::opens, EMFILE, /*lasts=*/true});
}

TEST_P(Fault, PowerLossAtEachSync) {
  ForEachRound("power losses", [](Trial& trial) {
    std::map<Image, bool> reported_by_image;
    Disk disk(trial);
    Supervised supervised(trial.path(), scenario().invocation);
    const auto cut_power = [&] {
      for (const Loss loss : kLosses) {
        reported_by_image[disk.AfterPowerLoss(loss, trial.random())] =
            !supervised.program().out().empty();
      }
    };
    const Outcome outcome = supervised.Run([&](const Call& call) {
      if (call.kind != CallKind::kSync) return 0;
      cut_power();
      disk.Sync(call.path);
      return 0;
    });
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    cut_power();

    const std::vector<size_t> points = Points(reported_by_image.size(), Sample(30));
    for (const size_t point : points) {
      const auto& [image, reported] = *std::next(reported_by_image.begin(), point);
      SCOPED_TRACE(fmt::format("image {}", point));
      RestoreImage(trial, image);
      ExpectWholeAndRecovery(trial, reported);
    }
    return points.size();
  });
}

// A killed run leaves writes that the next one sees, and builds on, though they are not durable.
TEST_P(Fault, PowerLossAfterAKilledRunAndAWholeOne) {
  const auto is_sync = [](const Call& call) { return call.kind == CallKind::kSync; };
  ForEachRound("power losses after a kill", [&](Trial& trial) {
    const Image start = TakeImage(trial);
    const std::vector<size_t> points = Points(CountCalls(trial, is_sync), Sample(12));
    for (const size_t point : points) {
      RestoreImage(trial, start);
      Disk disk(trial);
      Strike strike{.filter = is_sync, .point = point};
      const auto judge = [&](const Call& call) {
        const int answer = strike(call);
        if (answer == 0 && is_sync(call)) disk.Sync(call.path);
        return answer;
      };
      RunUnder(trial, judge);
      SCOPED_TRACE(fmt::format("killed at sync {}, {}", point, strike.struck));
      strike.point = SIZE_MAX;
      const std::string shards = std::to_string(trial.options.shards.value_or(0));
      const Invocation whole{{"run", "job.yaml", "--shards", shards}};
      EXPECT_EQ(Supervised(trial.path(), whole).Run(judge).status, 0);
      RestoreImage(trial, disk.AfterPowerLoss(Loss::kEverything, trial.random()));
      trial.ExpectWhole(/*reported=*/true);
      ExpectWholeAndRecovery(trial, /*reported=*/false);
    }
    return points.size();
  });
}

INSTANTIATE_TEST_SUITE_P(In, Fault, testing::Range<size_t>(0, Scenarios().size()),
                         [](const auto& test) { return Scenarios()[test.param].name; });

// Crash upon crash, each at a moment that need not be a call, with the input changing between.
TEST(Crashes, AtRandomMoments) {
  size_t kills = 0;
  for (uint64_t seed = 0; seed < Rounds(); ++seed) {
    Trial trial(seed);
    Random& random = trial.random();
    for (const size_t wanted = kills + 25; kills < wanted && !HasFailure();) {
      SCOPED_TRACE(fmt::format("seed {}, after {} kills", seed, kills));
      trial.ChangeInput(1 + random.Below(4));
      Supervised supervised(
          trial.path(), {{"run", "job.yaml", "--json", random.OneIn(4) ? "--rebuild" : "--quiet"},
                         random.OneIn(2)});
      size_t calls_left = 1 + random.Below(random.OneIn(3) ? 300 : 60);
      const std::chrono::microseconds delay(random.Below(1000));
      std::jthread killer;
      supervised.Serve([&](const Call& call) {
        if (!call.changes_disk() || --calls_left != 0) return 0;
        killer = std::jthread([&] {
          std::this_thread::sleep_for(delay);
          supervised.program().Signal(SIGKILL);
        });
        return 0;
      });
      killer = {};
      const Outcome outcome = supervised.program().Wait();
      ASSERT_TRUE(outcome.status == 0 || outcome.status == kKilled) << outcome.err;
      kills += outcome.status == kKilled ? 1 : 0;
      trial.ExpectWhole(/*reported=*/!outcome.out.empty());
      trial.NoteCommitted();
    }
    trial.ExpectRecovery();
  }
  Tally("kills at a random moment", kills);
}

TEST(Crashes, AKilledFirstRunKeepsWhatItHasMapped) {
  const Workspace workspace;
  constexpr size_t kFiles = 20;
  constexpr size_t kFileBytes = 4000;
  for (size_t file = 0; file < kFiles; ++file) {
    std::string text;
    for (size_t line = 0; text.size() < kFileBytes; ++line) {
      text += fmt::format("{:99}\n", line * kFiles + file);
    }
    workspace.Write(fmt::format("in/{:02}", file), text);
  }
  const auto mapped_after_kill_at = [&](CallKind kind, std::string_view suffix) {
    RestoreImage(workspace, {});
    const Strike strike{
        [&](const Call& call) { return call.kind == kind && call.path.ends_with(suffix); }};
    EXPECT_EQ(Supervised(workspace.path(), {.tiny = true}).Run(strike).status, kKilled);
    return workspace.Run().bytes_mapped;
  };
  // Each thread loses the file that it has in hand, and what it mapped since its last checkpoint.
  EXPECT_LE(mapped_after_kill_at(CallKind::kOpen, "in/19"), 2 * TinyLimits().threads * kFileBytes);
  EXPECT_EQ(mapped_after_kill_at(CallKind::kRename, "job/CURRENT"), 0);
}

// RocksDB itself would pass over some of them, and lose the file's rows.
TEST(IoError, InReadingAFileToIngestFailsTheCommit) {
  Trial trial(0);
  trial.ChangeInput(8);
  trial.Commit();
  trial.ChangeInput(60);
  const Image start = TakeImage(trial);
  const auto reads_staged = [](const Call& call) {
    return call.kind == CallKind::kRead && call.path.ends_with(".staged");
  };
  for (size_t point = 0; point < 16; ++point) {
    SCOPED_TRACE(point);
    RestoreImage(trial, start);
    const Strike strike{.filter = reads_staged, .answer = EIO, .point = point};
    const Outcome outcome = Supervised(trial.path(), {.tiny = true}).Run(strike);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_NE(outcome.err.find(std::strerror(EIO)), std::string::npos) << outcome.err;
    trial.ExpectWhole(/*reported=*/false);
  }
}

// They would keep the disk full until the next run.
TEST(FullDisk, LeavesNoVersionsOfShardsBehind) {
  Trial trial(0);
  trial.options.shards = 2;
  trial.ChangeInput(8);
  trial.Commit();
  trial.ChangeInput(4);
  for (const char* command : {"run", "compact"}) {
    const Strike strike{[](const Call& call) {
                          return call.kind == CallKind::kWrite && call.path.ends_with(".sst") &&
                                 call.path.find("shards/1-") != std::string::npos;
                        },
                        ENOSPC, /*lasts=*/true};
    EXPECT_EQ(Supervised(trial.path(), {{command, "job.yaml"}}).Run(strike).status, 1);
    EXPECT_EQ(CountEndingIn(trial, "/gate.lock"), 3) << command;
  }
}

}  // namespace
}  // namespace refold
