#include "tests/faults/trial.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

namespace refold {
namespace {

const char* WantedRounds() { return std::getenv("REFOLD_ROUNDS"); }

size_t CountEndingIn(const TempFolder& folder, std::string_view suffix) {
  return std::ranges::count_if(TakeImage(folder),
                               [&](const auto& file) { return file.first.ends_with(suffix); });
}

void PrepareFirstRun(Trial& trial) { trial.ChangeInput(8); }

void PrepareUpdate(Trial& trial) {
  trial.ChangeInput(8);
  trial.Commit();
  trial.ChangeInput(4);
}

// With tiny limits, this many keys are too much for the log.
void PrepareLargeUpdate(Trial& trial) {
  trial.ChangeInput(8);
  trial.Commit();
  trial.ChangeInput(60);
}

void PrepareChangedSpec(Trial& trial) {
  PrepareUpdate(trial);
  trial.Append("job.yaml", "on_bad_record: skip\n");
}

void PrepareGarbage(Trial& trial) {
  PrepareUpdate(trial);
  trial.Commit();
}

// Layers of ingested files, then so many logs that the next run flushes and compacts.
void PrepareCompaction(Trial& trial) {
  const auto commit_while_fewer = [&](std::string_view suffix, size_t count) {
    while (CountEndingIn(trial, suffix) < count) {
      trial.ChangeInput();
      Monitor monitor;
      const std::shared_ptr<const Job> job = trial.Load();
      Update(*job, *JobStore::TryLock(job->state, "a test"), trial.options, monitor);
    }
  };
  const size_t usual = std::exchange(trial.options.limits.logged_commit_bytes, 0);
  commit_while_fewer(".sst", 50);
  trial.options.limits.logged_commit_bytes = usual;
  commit_while_fewer(".log", 16);
  trial.NoteCommitted();
  trial.ChangeInput();
}

}  // namespace

uint64_t Rounds() { return WantedRounds() != nullptr ? std::stoull(WantedRounds()) : 1; }

std::vector<size_t> Points(size_t count, size_t sample) {
  const size_t step = WantedRounds() != nullptr ? 1 : count / sample + 1;
  Random random(count);
  std::vector<size_t> points;
  for (size_t start = 0; start < count; start += step) {
    points.push_back(start + random.Below(std::min(step, count - start)));
  }
  return points;
}

void Tally(std::string_view what, size_t count) { fmt::print("tally {} {}\n", count, what); }

Trial::Trial(uint64_t seed) : Trial(ModelJobs()[seed % ModelJobs().size()], seed) {}

Trial::Trial(ModelJob job, uint64_t seed)
    : Workspace(job.spec), job_(std::move(job)), random_(seed), history_(*this, job_, seed) {
  options.limits.threads = 1;
}

void Trial::ChangeInput(size_t steps) {
  const std::string before = answer_;
  for (size_t step = 0; step < steps || answer_ == before || answer_.empty(); ++step) {
    history_.Step();
    answer_ = history_.Answer();
  }
}

std::optional<std::string> Trial::OutputFile() const {
  return Exists("out.tsv") ? std::optional(Read("out.tsv")) : std::nullopt;
}

void Trial::Commit() {
  Run();
  NoteCommitted();
  ASSERT_EQ(rows_, answer_);
}

void Trial::NoteCommitted() {
  const std::shared_ptr<const View> view = View::TryOpen(Load());
  generation_ = view ? view->head().generation : 0;
  rows_ = view ? Output() : "";
  output_ = OutputFile();
}

void Trial::ExpectWhole(bool reported) const try {
  const std::shared_ptr<const View> view = View::TryOpen(Load());
  const uint64_t generation = view ? view->head().generation : 0;
  const std::string rows = view ? Output() : "";
  EXPECT_GE(generation, generation_);
  // A result with a held file says that it is incomplete.
  if (!view || view->head().held == 0) {
    EXPECT_EQ(rows, generation == generation_ ? rows_ : answer_);
  }
  if (reported) {
    EXPECT_EQ(rows, answer_);
    EXPECT_EQ(OutputFile(), answer_);
  } else if (OutputFile() != output_) {
    EXPECT_EQ(OutputFile(), rows);
  }
} catch (const Error& error) {
  ADD_FAILURE() << "reading: " << error.what();
}

void Trial::ExpectNoLitter() const {
  for (const auto& [path, bytes] : TakeImage(*this)) {
    EXPECT_FALSE(path.ends_with(".staged") || path.ends_with("tmp") ||
                 path.find("scratch-") != std::string::npos)
        << path;
  }
}

void Trial::ExpectRecovery() const try {
  EXPECT_EQ(Run().held, std::vector<std::string>());
  EXPECT_EQ(OutputFile(), answer_);
  EXPECT_EQ(Output(), answer_);
  ExpectNoLitter();
  EXPECT_EQ(CountEndingIn(*this, "/gate.lock"), 1) << "an old database is left";

  Rename("in", "away");
  std::filesystem::create_directory(path() / "in");
  EXPECT_NO_THROW(Run());
  Rename("away", "in");
  EXPECT_EQ(Output(), "");
} catch (const Error& error) {
  ADD_FAILURE() << "recovering: " << error.what();
}

const std::vector<Scenario>& Scenarios() {
  const Invocation run{{"run", "job.yaml", "--json"}};
  const Invocation rebuild{{"run", "job.yaml", "--json", "--rebuild"}};
  const Invocation tiny{.tiny = true};
  static const std::vector<Scenario> scenarios = {
      {"FirstRun", run, PrepareFirstRun, CallKind::kRename, "job/CURRENT"},
      {"LoggedUpdate", run, PrepareUpdate, CallKind::kSync, ".log"},
      {"Rebuild", rebuild, PrepareUpdate, CallKind::kRename, "job/CURRENT"},
      {"IngestedUpdate", tiny, PrepareLargeUpdate, CallKind::kLink, ".sst"},
      {"ChangedSpec", tiny, PrepareChangedSpec, CallKind::kRename, "job/CURRENT"},
      {"Compaction", run, PrepareCompaction, CallKind::kRemove, ".sst"},
      {"CompactCommand", {{"compact", "job.yaml"}}, PrepareGarbage, CallKind::kRemove, ".sst"}};
  return scenarios;
}

}  // namespace refold
