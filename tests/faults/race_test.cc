// Files that change while they are read, and processes that share a state.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <list>
#include <thread>

#include "tests/faults/trial.h"
#include "tests/support/archives.h"

namespace refold {
namespace {

std::string Lines(std::string_view line, size_t count) {
  std::string text;
  while (count-- > 0) text += line;
  return text;
}

// in/a.log takes several reads. If its lines were cut anywhere else they would be bad records.
constexpr std::string_view kSums =
    "input: in\nmapper: {type: fields, key: 1, value: 2}\nreducer: sum\noutput: out.tsv\n";
constexpr std::string_view kBefore = "b\t1\nold\t1000\n";

struct Meddling {
  std::string name;
  std::function<void(const TempFolder&)> act;
  std::string after;
};

std::vector<Meddling> Meddlings() {
  const auto rewrite = [](const std::string& text) {
    return [text](const TempFolder& folder) { folder.Write("in/a.log", text); };
  };
  return {{"rewritten", rewrite(Lines("new 1\n", 1000)), "b\t1\nnew\t1000\n"},
          {"rewritten longer", rewrite(Lines("much-newer 1\n", 900)), "b\t1\nmuch-newer\t900\n"},
          {"truncated", rewrite(Lines("old 1\n", 10)), "b\t1\nold\t10\n"},
          {"appended to", [](auto& folder) { folder.Append("in/a.log", "b 2\n"); },
           "b\t3\nold\t1000\n"},
          {"deleted", [](auto& folder) { folder.Remove("in/a.log"); }, "b\t1\n"},
          {"renamed", [](auto& folder) { folder.Rename("in/a.log", "in/z/a.log"); },
           std::string(kBefore)},
          {"renamed over another", [](auto& folder) { folder.Rename("in/a.log", "in/b.log"); },
           "old\t1000\n"},
          {"rotated",
           [](auto& folder) {
             folder.Rename("in/a.log", "in/a.log.1");
             folder.Write("in/a.log", "new 1\n");
           },
           "b\t1\nnew\t1\nold\t1000\n"},
          {"compressed",
           [](auto& folder) {
             folder.Write("in/a.log.gz", Gzip(folder.Read("in/a.log")));
             folder.Remove("in/a.log");
           },
           std::string(kBefore)}};
}

// False once `point` is past the last call on the input.
bool RaceAt(const Meddling& meddling, size_t point, bool tiny) {
  const Workspace workspace(kSums);
  workspace.Write("in/a.log", Lines("old 1\n", 1000));
  workspace.Write("in/b.log", "b 1\n");
  size_t calls = 0;
  std::string struck;
  const Outcome outcome =
      Supervised(workspace.path(), {{"run", "job.yaml"}, tiny}).Run([&](const Call& call) {
        if (!call.path.starts_with("in") || calls++ != point) return 0;
        struck = call.Describe();
        meddling.act(workspace);
        return 0;
      });
  if (struck.empty()) return false;
  SCOPED_TRACE(fmt::format("{} before call {}, {}", meddling.name, point, struck));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(workspace.Output(), testing::AnyOf(kBefore, meddling.after));
  workspace.Run();
  EXPECT_EQ(workspace.Read("out.tsv"), meddling.after);
  return true;
}

TEST(Race, AFileThatChangesWhileItIsReadCountsAsItWasOrAsItIs) {
  constexpr size_t kMostCalls = 60;
  size_t tried = 0;
  for (const Meddling& meddling : Meddlings()) {
    for (const bool tiny : {false, true}) {
      for (const size_t point : Points(kMostCalls, 8)) {
        if (!RaceAt(meddling, point, tiny)) break;
        ++tried;
      }
    }
  }
  EXPECT_GT(tried, 0);
  Tally("files changed during a run", tried);
}

TEST(Race, RunsAtOnceTakeTurns) {
  size_t runs = 0;
  for (uint64_t seed = 0; seed < 4 * Rounds(); ++seed) {
    Trial trial(seed);
    for (int step = 0; step < 2; ++step) {
      trial.ChangeInput(4);
      std::list<Program> programs;
      for (int i = 0; i < 3; ++i, ++runs) {
        programs.emplace_back(trial.path(), std::vector<std::string>{"run", "job.yaml"});
      }
      for (Program& program : programs) {
        const Outcome outcome = program.Wait();
        EXPECT_EQ(outcome.status, 0) << outcome.err;
      }
      trial.ExpectWhole(/*reported=*/true);
      EXPECT_EQ(View::Open(trial.Load())->head().generation, step + 1);
    }
  }
  Tally("runs beside other runs", runs);
}

// Reads until it is stopped. Each result, and the output file, must be one that it has been told
// of.
class Reader {
 public:
  explicit Reader(const Trial& trial) : trial_(trial), answers_{trial.answer()} {}

  void Allow(const std::string& answer) {
    const std::lock_guard lock(mutex_);
    answers_.push_back(answer);
  }

  void ReadUntil(const std::stop_token& stop) try {
    do {
      const std::string published = trial_.Read("out.tsv");
      const std::string rows = trial_.Output();
      const std::lock_guard lock(mutex_);
      EXPECT_THAT(answers_, testing::Contains(published));
      while (answers_[oldest_] != rows && oldest_ + 1 < answers_.size()) ++oldest_;
      EXPECT_EQ(rows, answers_[oldest_]) << "it is a mix, or older than what was read before";
      ++reads;
    } while (!stop.stop_requested());
  } catch (const Error& error) {
    ADD_FAILURE() << error.what();
  }

  size_t reads = 0;

 private:
  const Trial& trial_;
  std::mutex mutex_;
  std::vector<std::string> answers_;
  size_t oldest_ = 0;
};

TEST(Race, ReadersSeeWholeGenerationsInOrder) {
  size_t reads = 0;
  for (uint64_t seed = 0; seed < Rounds(); ++seed) {
    Trial trial(seed);
    trial.ChangeInput(8);
    trial.Commit();
    Reader reader(trial);
    {
      const std::jthread thread([&](const std::stop_token& stop) { reader.ReadUntil(stop); });
      for (int step = 1; step <= 40; ++step) {
        trial.ChangeInput(3);
        reader.Allow(trial.answer());
        Invocation invocation{{"run", "job.yaml"}, trial.random().OneIn(2)};
        if (step % 18 == 0) invocation.arguments.emplace_back("--rebuild");
        const Outcome outcome =
            Supervised(trial.path(), invocation).Run([](const Call& /*call*/) { return 0; });
        EXPECT_EQ(outcome.status, 0) << outcome.err;
      }
    }
    reads += reader.reads;
  }
  Tally("reads beside a writer", reads);
}

}  // namespace
}  // namespace refold
