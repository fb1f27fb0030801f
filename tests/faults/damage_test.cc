// Damage to the state, and folders that are not refold's.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include "tests/faults/trial.h"

namespace refold {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

struct Damage {
  enum class Kind : uint8_t { kMissing, kCut, kFlipped };

  Kind kind;
  std::string path;
  size_t offset = 0;

  void Apply(Image& image) const {
    std::string& bytes = image[path];
    if (kind == Kind::kCut) bytes.resize(offset);
    if (kind == Kind::kFlipped) bytes[offset] = static_cast<char>(bytes[offset] ^ 1 << offset % 8);
    if (kind == Kind::kMissing) image.erase(path);
  }
};

constexpr std::array kKindNames = {"Missing", "Cut", "Flipped"};

std::vector<Damage> DamagesTo(const Image& image, Damage::Kind kind, Random& random) {
  std::vector<Damage> damages;
  for (const auto& [path, bytes] : image) {
    if (!path.starts_with(".refold") || bytes.empty()) continue;
    damages.push_back({kind, path});
    if (kind == Damage::Kind::kMissing) continue;
    damages.push_back({kind, path, bytes.size() - 1});
    const bool is_journal = path.ends_with(".log") || path.find("MANIFEST") != std::string::npos;
    for (int more = is_journal ? 12 : 3; more > 0; --more) {
      damages.push_back({kind, path, random.Below(bytes.size())});
    }
  }
  return damages;
}

// Generations in ingested files, then in several logs.
void BuildState(Trial& trial) {
  const size_t usual = trial.options.limits.logged_commit_bytes;
  for (const size_t logged_bytes : {size_t{0}, usual, size_t{0}, usual, usual, usual}) {
    trial.options.limits.logged_commit_bytes = logged_bytes;
    trial.ChangeInput(4);
    trial.Commit();
  }
}

// False if `work` reports damage, which it must do with the remedy.
bool Succeeds(const std::function<void()>& work) try {
  work();
  return true;
} catch (const Error& error) {
  EXPECT_THAT(error.what(), ContainsRegex("run --rebuild|if it is a damaged state, delete it"));
  return false;
}

void ExpectRightOrReported(Trial& trial, const std::string& stored, const Damage& damage) {
  Succeeds([&] { EXPECT_EQ(trial.Output(), stored); });
  if (Succeeds([&] { trial.Run(); })) {
    EXPECT_EQ(trial.Read("out.tsv"), trial.answer());
  } else {
    EXPECT_EQ(trial.Read("out.tsv"), stored);
  }
  if (damage.path.ends_with("FORMAT")) trial.Remove(".refold");
  trial.options.rebuild = true;
  EXPECT_TRUE(Succeeds([&] { trial.Run(); }));
  trial.options.rebuild = false;
  trial.ExpectRecovery();
}

class DamagedState : public testing::TestWithParam<Damage::Kind> {};

TEST_P(DamagedState, IsReportedWithTheRemedyOrHarmless) {
  size_t tried = 0;
  for (uint64_t seed = 0; seed < Rounds() && !HasFailure(); ++seed) {
    Trial trial(seed);
    BuildState(trial);
    const std::string stored = trial.answer();
    const Image whole = TakeImage(trial);
    trial.ChangeInput(4);
    const std::vector<Damage> damages = DamagesTo(whole, GetParam(), trial.random());
    for (const size_t point : Points(damages.size(), 40)) {
      const Damage& damage = damages[point];
      SCOPED_TRACE(fmt::format("seed {}, {} at {}", seed, damage.path, damage.offset));
      Image image = whole;
      damage.Apply(image);
      RestoreImage(trial, image);
      ExpectRightOrReported(trial, stored, damage);
      ++tried;
    }
  }
  Tally("damaged states", tried);
}

INSTANTIATE_TEST_SUITE_P(EachFile, DamagedState,
                         testing::Values(Damage::Kind::kMissing, Damage::Kind::kCut,
                                         Damage::Kind::kFlipped),
                         [](const auto& test) { return kKindNames.at(test.index); });

// RocksDB itself would go on with the next log, and serve a mix of generations.
TEST(LostLog, IsNoticedWhereverItStood) {
  const Workspace workspace;
  for (const std::string word : {"a", "b", "c"}) {
    workspace.Write("in/" + word, word + '\n');
    workspace.Run();
  }
  const Image whole = TakeImage(workspace);
  size_t logs = 0;
  for (const auto& [path, bytes] : whole) {
    if (!path.ends_with(".log")) continue;
    RestoreImage(workspace, whole);
    workspace.Remove(path);
    EXPECT_FALSE(Succeeds([&] { workspace.Output(); })) << path;
    ++logs;
  }
  EXPECT_EQ(logs, 3);
}

TEST(Rebuild, ThatCannotReadTheOldStateKeepsItUntilItCommits) {
  Trial trial(0);
  trial.ChangeInput();
  trial.Commit();
  const Outcome outcome =
      Supervised(trial.path(), {{"run", "job.yaml", "--rebuild"}}).Run([](const Call& call) {
        if (call.kind == CallKind::kRead && call.path.ends_with("job/CURRENT")) return EIO;
        return call.kind == CallKind::kWrite && call.path.ends_with(".log") ? kDie : 0;
      });
  EXPECT_NE(outcome.status, 0);
  trial.ExpectWhole(/*reported=*/true);
}

TEST(StrangersFolder, IsLeftAloneByEveryCommand) {
  const Workspace workspace;
  workspace.Write("in/a", "a\n");
  for (const char* name : {"db-1/notes", "CURRENT", "scratch-abcdef", "FORMAT"})
    workspace.Write(std::string("mine/") + name, "precious\n");
  const Image before = TakeImage(workspace);
  for (std::vector<std::string> arguments : {std::vector<std::string>{"run", "job.yaml"},
                                             {"run", "job.yaml", "--rebuild"},
                                             {"scan", "job.yaml"}}) {
    arguments.insert(arguments.end(), {"--state", "mine"});
    const Outcome outcome = workspace.Refold(arguments);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("not refold's state"));
    EXPECT_EQ(TakeImage(workspace), before);
  }
}

// Anything that is open to others at any moment, by path.
std::set<std::string> ExposedWhileRunning(const Trial& trial) {
  std::set<std::string> exposed;
  const auto look = [&](const Call& call) {
    const std::optional<FileStat> stat = StatPath(trial / call.path);
    if (call.changes_disk() && stat && (stat->mode & 077) != 0) exposed.insert(call.path);
    return 0;
  };
  EXPECT_EQ(Supervised(trial.path(), {.tiny = true}).Run(look).status, 0);
  for (const auto& [path, bytes] : TakeImage(trial)) look({CallKind::kWrite, path});
  return exposed;
}

TEST(Permissions, AreNoWiderThanTheUmaskOrTheOldOutputAllows) {
  Trial trial(0);
  trial.ChangeInput(30);
  const mode_t usual = umask(077);
  EXPECT_THAT(ExposedWhileRunning(trial), testing::IsEmpty());
  umask(022);
  trial.ChangeInput();
  EXPECT_THAT(ExposedWhileRunning(trial), testing::Each(testing::Not(HasSubstr("out.tsv"))));
  umask(usual);
}

}  // namespace
}  // namespace refold
