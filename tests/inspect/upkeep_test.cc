#include "runner/inspect/upkeep.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>
#include <thread>

#include "runner/daemon/client.h"
#include "runner/inspect/verify.h"
#include "storage/temporary_folder.h"
#include "tests/inspect/ask.h"
#include "tests/support/history.h"
#include "tests/support/running_daemon.h"

namespace refold {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view kConcat =
    "input: in\nmapper: {type: fields, key: 1, value: 2}\nreducer: concat\n";

boost::json::value Verified(const Workspace& workspace) {
  Monitor monitor;
  return Parsed(Verify(*View::Open(workspace.Load()), workspace.options.limits, 20, monitor));
}

std::string Words(int from, int to) {
  std::string text;
  for (int word = from; word < to; ++word) text += fmt::format("word{} {}\n", word, word % 7);
  return text;
}

// Writes to the state behind the engine's back, with good checksums.
void Plant(const Workspace& workspace,
           const std::function<void(const Snapshot&, Transaction&)>& stage) {
  const auto store = JobStore::TryLock(workspace.Load()->state, "a test");
  Transaction transaction(*store->Current(), SIZE_MAX);
  stage(Snapshot(store->Current()), transaction);
  transaction.Commit();
}

size_t TemporaryFoldersIn(const fs::path& folder) {
  return std::ranges::count_if(fs::directory_iterator(folder), [](const auto& entry) {
    return entry.path().filename().string().starts_with(".refold-temporary");
  });
}

TEST(Verify, PassesEveryJobAfterAnyHistory) {
  for (const ModelJob& job : ModelJobs()) {
    Workspace workspace(job.spec);
    workspace.options.limits = TinyLimits();
    History history(workspace, job, 5);
    for (int step = 0; step < 15; ++step) {
      history.Step();
      if (step % 5 == 4) workspace.Run();
    }
    const auto verified = Verified(workspace);
    EXPECT_EQ(verified.at("verdict"), "ok") << job.name << verified;
    EXPECT_EQ(TemporaryFoldersIn(workspace.Load()->state), 0);
  }
}

TEST(Verify, FailsOnAFlippedByteInAnyTableOrInTheLog) {
  const Workspace workspace(kConcat);
  workspace.Write("in/a", Words(0, 2000));
  workspace.Run();
  ASSERT_EQ(workspace.Refold({"compact", "job.yaml"}).status, 0);
  workspace.Write("in/b", Words(0, 500));
  workspace.Run();
  size_t flipped = 0;
  for (const auto& entry : fs::recursive_directory_iterator(workspace / ".refold")) {
    const std::string name = entry.path().string();
    if ((!name.ends_with(".sst") && !name.ends_with(".log")) || entry.file_size() == 0) continue;
    const std::string good = workspace.Read(name);
    std::string bad = good;
    bad[name.ends_with(".sst") ? 10 : bad.size() / 2] ^= 1;
    workspace.Write(name, bad);
    const Outcome outcome = workspace.Refold({"verify", "job.yaml"});
    EXPECT_EQ(outcome.status, 1) << name;
    EXPECT_THAT(outcome.out + outcome.err, HasSubstr("refold run --rebuild")) << name;
    workspace.Write(name, good);
    ++flipped;
  }
  EXPECT_GE(flipped, 6);
  EXPECT_EQ(workspace.Refold({"verify", "job.yaml"}).status, 0);
}

TEST(Verify, NamesTheKeysOfPlantedEntries) {
  const Workspace workspace;
  workspace.Write("in/a", "fig pear plum\n");
  workspace.Run();
  Plant(workspace, [](const Snapshot&, Transaction& transaction) {
    TableWriter& pages = transaction.NewWriter(Family::kShuffle);
    PageBuilder page(1024, [&](const PageInfo& info, auto bytes) { pages.Put(info.bound, bytes); });
    for (const auto& [word, count] : {std::pair("fig", 1), {"kiwi", 1}, {"pear", 5}}) {
      const Buffer none("");
      page.Add({Key().AddText(word).encoded(), none.view(), none.view(), count});
    }
    page.Finish();
  });
  const auto verified = Verified(workspace);
  EXPECT_EQ(verified.at("verdict"), "damaged");
  EXPECT_THAT(RowsOf(verified, "differences", {"key", "stored", "expected"}),
              ElementsAre("kiwi count 1 null", "pear count 5 count 1", "plum null count 1"));
  ASSERT_EQ(workspace.Refold({"run", "job.yaml", "--rebuild"}).status, 0);
  EXPECT_EQ(Verified(workspace).at("verdict"), "ok");
}

TEST(Verify, FindsAWrongResultAndAWrongCount) {
  const Workspace results(
      "input: in\nmapper: {type: fields, key: 1}\nreducer: {type: aggregate, columns: median(2)}");
  results.Write("in/a", "a 1\nb 2\n");
  results.Run();
  Plant(results, [](const Snapshot& snapshot, Transaction& transaction) {
    Cursor rows = snapshot.Open(Family::kResults);
    ASSERT_TRUE(rows.Seek(""));
    const std::string first(rows.value());
    ASSERT_TRUE(rows.Next());
    transaction.NewWriter(Family::kResults).Put(rows.key(), first);
  });
  EXPECT_THAT(RowsOf(Verified(results), "differences", {"key", "stored", "expected"}),
              ElementsAre("b a | 1 b | 2"));

  const Workspace counts;
  counts.Write("in/a", "plum\n");
  counts.Run();
  Plant(counts, [](const Snapshot& snapshot, Transaction& transaction) {
    Catalog catalog(snapshot);
    Head head = catalog.head();
    ++head.keys;
    catalog.Apply({}, head, transaction);
  });
  EXPECT_THAT(RowsOf(Verified(counts), "checks", {"check", "result"}), Contains("counts failed"));
}

TEST(Verify, TellsChangedInputsFromDamage) {
  const Workspace workspace("input: {path: in, append_only: true}\nmapper: words\nreducer: count");
  const std::string before = Words(0, 100);
  workspace.Write("in/a", before + "plum\n");
  workspace.Run();
  workspace.Append("in/a", "fig\n");
  const auto stale = Verified(workspace);
  EXPECT_EQ(stale.at("verdict"), "stale");
  EXPECT_THAT(RowsOf(stale, "differences", {"key"}), ElementsAre("fig"));
  EXPECT_THAT(RowsOf(stale, "changed_since", {"path", "change"}), ElementsAre("a grew"));

  // The promise that the file only grows is broken, so the update misses the edit.
  workspace.Write("in/a", before + "pear\nfig\n");
  workspace.Run();
  const auto wrong = Verified(workspace);
  EXPECT_EQ(wrong.at("verdict"), "damaged");
  EXPECT_THAT(RowsOf(wrong, "differences", {"key"}), ElementsAre("pear", "plum"));
}

TEST(Verify, LeavesNothingBehindWhenItIsStoppedOrKilled) {
  const Workspace workspace;
  workspace.Write("in/a", "plum\n");
  workspace.Run();
  const fs::path state = workspace.Load()->state;
  for (const int signal : {SIGTERM, SIGKILL}) {
    // A broken end that keeps growing makes the fresh run wait.
    Program verify(workspace.path(), {"verify", "job.yaml"});
    while (TemporaryFoldersIn(state) == 0 && verify.out().empty()) {
      workspace.Write("in/b.gz", "\x1f\x8b");
      std::this_thread::yield();
    }
    verify.Signal(signal);
    EXPECT_EQ(verify.Wait().status, signal == SIGKILL ? 128 + SIGKILL : 1);
    EXPECT_EQ(TemporaryFoldersIn(state), signal == SIGKILL ? 1 : 0);
  }
  const TemporaryFolder in_use(workspace.path());
  TemporaryFolder::RemoveAbandoned(workspace.path());
  EXPECT_TRUE(fs::exists(in_use.path()));
  workspace.Run();
  EXPECT_EQ(TemporaryFoldersIn(state), 0);
}

TEST(Backup, TakenUnderLoadOpensVerifiesAndUpdates) {
  Workspace workspace(kConcat);
  workspace.options.limits.logged_commit_bytes = 20'000;
  workspace.Write("in/0", Words(0, 300));
  workspace.Run();
  std::vector<std::string> outputs = {"", workspace.Output()};
  constexpr int kBackups = 3;
  {
    const std::jthread load([&](const std::stop_token& stop) {
      for (int file = 1; !stop.stop_requested(); ++file) {
        workspace.Write(fmt::format("in/{}", file % 5), Words(file, file + 20 + 400 * (file % 2)));
        workspace.Run();
        outputs.push_back(workspace.Output());
      }
    });
    for (int copy = 0; copy < kBackups; ++copy) {
      EXPECT_EQ(workspace.Refold({"backup", "job.yaml", fmt::format("copies/{}", copy)}).status, 0);
    }
  }
  for (int copy = 0; copy < kBackups; ++copy) {
    const auto on_copy = [&](std::vector<std::string> arguments) {
      arguments.insert(arguments.end(), {"job.yaml", "--state", fmt::format("copies/{}", copy)});
      return workspace.Refold(arguments);
    };
    const auto verified = boost::json::parse(on_copy({"verify", "--json"}).out);
    EXPECT_NE(verified.at("verdict"), "damaged");
    EXPECT_EQ(on_copy({"scan"}).out, outputs.at(verified.at("generation").as_int64()));
    EXPECT_EQ(on_copy({"run", "--output", "-"}).out, outputs.back());
    EXPECT_EQ(on_copy({"verify"}).status, 0);
  }
}

TEST(Backup, TakesAnEmptyFolderAndLeavesAnyOtherAlone) {
  const Workspace workspace("input: in\nmapper: words\nreducer: count\noutput: in/out.tsv");
  workspace.Write("in/a", "plum\n");
  workspace.Run();
  workspace.Write("full/notes", "mine");
  for (const char* refused : {"full", "full/notes", "in/copy", ".refold/job/copy"})
    EXPECT_NE(workspace.Refold({"backup", "job.yaml", refused}).status, 0) << refused;
  EXPECT_EQ(workspace.Read("full/notes"), "mine");
  EXPECT_FALSE(workspace.Exists("in/copy"));

  fs::create_directory(workspace / "empty");
  ASSERT_EQ(workspace.Refold({"backup", "job.yaml", "empty"}).status, 0);
  const Outcome run = workspace.Refold({"run", "job.yaml", "--state", "empty", "--json"});
  EXPECT_THAT(run.out, HasSubstr(R"("bytes_mapped":0)")) << run.err;
}

TEST(Backup, RestoredAsAnUpstreamIsNotTakenForTheOriginal) {
  const Workspace workspace(
      "input: {job: up.yaml}\nmapper: {type: fields, key: 1}\nreducer: distinct");
  workspace.Write("up.yaml", Workspace::kWordCount);
  workspace.Write("in/a", "fig\n");
  workspace.Run();
  BackUp(*View::Open(workspace.Load("up.yaml")), workspace / "copy", Monitor());
  workspace.Write("in/b", "pear\n");
  workspace.Run();
  fs::remove_all(workspace / ".refold/up");
  workspace.Rename("copy", ".refold/up");
  workspace.Write("in/b", "plum\n");
  workspace.Run();
  EXPECT_EQ(workspace.Output(), "fig\nplum\n");
}

TEST(Compact, ReclaimsWhatDeletedFilesLeft) {
  const Workspace workspace;
  EXPECT_EQ(workspace.Refold({"compact", "job.yaml"}).status, 1);
  EXPECT_FALSE(workspace.Exists(".refold"));
  workspace.Write("in/a", Words(0, 20'000));
  workspace.Write("in/b", "plum\n");
  workspace.Run();
  workspace.Remove("in/a");
  workspace.Run();
  const auto report = boost::json::parse(workspace.Refold({"compact", "job.yaml", "--json"}).out);
  EXPECT_GT(report.at("bytes_reclaimed").as_int64(), 100'000);
  const auto storage = Parsed(Inspect(workspace, "storage"));
  EXPECT_LT(storage.at("bytes_on_disk").as_int64(), report.at("bytes_before").as_int64());
  EXPECT_EQ(storage.at("families").at(2).at("family"), "runs");
  EXPECT_LT(storage.at("families").at(2).at("bytes").as_int64(), 4096);
  EXPECT_THAT(RowsOf(storage, "families", {"family", "files"}), Contains("shuffle 1"));
  EXPECT_EQ(workspace.Output(), "plum\t1\n");
}

TEST(BesideADaemon, ViewsAgreeOverHttpAndOnTheCommandLine) {
  const Workspace workspace;
  workspace.Write("in/a", "plum a/b\nplum\n");
  const RunningDaemon daemon(workspace);
  ASSERT_TRUE(daemon.AwaitAnswer("/v1/jobs/job/keys/plum", "rows"));
  const std::string views = "/v1/jobs/job/inspect/";
  EXPECT_EQ(daemon.Get(views + "why?key=a%2Fb").body,
            workspace.Refold({"inspect", "why", "job.yaml", "a/b", "--json"}).out);
  EXPECT_EQ(
      daemon.Get(views + "shuffle?prefix=p&limit=1").body,
      workspace.Refold({"inspect", "shuffle", "job.yaml", "--prefix=p", "--limit=1", "--json"})
          .out);
  for (const char* view : {"status", "files", "skipped", "history", "skew", "storage"})
    EXPECT_EQ(daemon.Get(views + view).status, 200) << view;
  for (const char* wrong :
       {"why", "wy?key=a", "files?limt=1", "skew?limit=0", "skew?offset=99999999999"})
    EXPECT_EQ(daemon.Get(views + wrong).status, 400) << wrong;
  EXPECT_EQ(daemon.Get(views + "why?key=fig").status, 404);
  EXPECT_EQ(daemon.Get("/page/../FORMAT").status, 404);
  EXPECT_THAT(workspace.Refold({"inspect", "status", "job.yaml"}).out, HasSubstr("\ndaemon "));
}

TEST(BesideADaemon, UpkeepGoesThroughItsSocketOnly) {
  const Workspace workspace;
  workspace.Write("in/a", Words(0, 5000));
  workspace.Write("in/b", "plum\n");
  workspace.Run();
  const RunningDaemon daemon(workspace);
  workspace.Remove("in/a");
  ASSERT_EQ(daemon.AwaitResult("plum\t1\n"), "plum\t1\n");
  const auto report = boost::json::parse(workspace.Refold({"compact", "job.yaml", "--json"}).out);
  EXPECT_GT(report.at("bytes_after").as_int64(), 0);
  EXPECT_LT(Parsed(Inspect(workspace, "storage")).at("families").at(2).at("bytes").as_int64(),
            4096);
  EXPECT_EQ(workspace.Refold({"verify", "job.yaml"}).status, 0);

  const fs::path state = workspace.Load()->state;
  EXPECT_THROW(AskDaemon(state, "backup", "relative", Monitor()), Error);
  ASSERT_TRUE(AskDaemon(state, "backup", (workspace / "copy").string(), Monitor()).has_value());
  EXPECT_EQ(workspace.Refold({"verify", "job.yaml", "--state", "copy"}).status, 0);
  for (const char* action : {"backup", "compact"})
    EXPECT_EQ(daemon.Ask(std::string("POST /v1/jobs/job/") + action).status, 405);

  workspace.Append("in/b", "plum\n");
  EXPECT_EQ(daemon.AwaitResult("plum\t2\n"), "plum\t2\n");
}

}  // namespace
}  // namespace refold
