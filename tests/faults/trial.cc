#include "tests/faults/trial.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

namespace refold {
namespace {

const char* WantedRounds() { return std::getenv("REFOLD_ROUNDS"); }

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

std::vector<std::string> Trial::TemporaryFolders() const {
  std::vector<std::string> paths;
  for (const auto& [path, bytes] : TakeImage(*this)) {
    if (path.ends_with("/tasks/") || path.find("-temporary-") != std::string::npos)
      paths.push_back(path);
  }
  return paths;
}

void Trial::ExpectRecovery() const try {
  EXPECT_EQ(Run().held, std::vector<std::string>());
  EXPECT_EQ(OutputFile(), answer_);
  EXPECT_EQ(Output(), answer_);
  ExpectNoLitter();
  EXPECT_EQ(TemporaryFolders(), std::vector<std::string>());
  EXPECT_EQ(CountEndingIn(*this, "/gate.lock"), View::Open(Load())->shards().databases().size())
      << "an old database is left";

  Rename("in", "away");
  std::filesystem::create_directory(path() / "in");
  EXPECT_NO_THROW(Run());
  Rename("away", "in");
  EXPECT_EQ(Output(), "");
} catch (const Error& error) {
  ADD_FAILURE() << "recovering: " << error.what();
}

}  // namespace refold
