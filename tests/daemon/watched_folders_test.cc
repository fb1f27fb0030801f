// What goes wrong in watched folders, against the real daemon.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <fstream>

#include "tests/support/archives.h"
#include "tests/support/history.h"
#include "tests/support/running_daemon.h"

namespace refold {
namespace {

namespace fs = std::filesystem;

// No rescan comes to the rescue: only events can bring these results about.
constexpr std::string_view kEventsOnly = "watch: {rescan: 1h}\n";

class WatchedFolder : public testing::Test {
 protected:
  void Start(std::string_view input = "in", std::string_view more = kEventsOnly) {
    w_.Write("job.yaml", "mapper: words\nreducer: count\ninput: " + std::string(input) + "\n" +
                             std::string(more));
    daemon_.emplace(w_);
    ASSERT_TRUE(daemon_->AwaitLog("generation 1"));
  }
  void Becomes(std::string_view result) { ASSERT_EQ(daemon_->AwaitResult(result), result); }
  void Reports(std::string_view part) {
    ASSERT_TRUE(daemon_->AwaitAnswer("/v1/jobs/job", part)) << part << '\n' << daemon_->err();
  }
  // The daemon meets all that `change` does at once.
  void Unseen(const std::function<void()>& change) {
    daemon_->Signal(SIGSTOP);
    change();
    daemon_->Signal(SIGCONT);
  }
  void Repoint(std::string_view link, const fs::path& target) {
    fs::create_symlink(target, w_ / ".link");
    w_.Rename(".link", link);
  }

  Workspace w_;
  std::optional<RunningDaemon> daemon_;
};

TEST_F(WatchedFolder, ANewFileInTheInodeOfADeletedOne) {
  w_.Write("in/a", "old\n");
  Start();
  Unseen([&] {
    w_.Remove("in/a");
    w_.Write("in/a", "new\nmore\n");
  });
  Becomes("more\t1\nnew\t1\n");
}

TEST_F(WatchedFolder, CopytruncateThenGrowthPastTheOldOffset) {
  w_.Write("in/log", "one\n");
  Start();
  Unseen([&] {
    fs::copy_file(w_ / "in/log", w_ / "in/log.1");
    fs::resize_file(w_ / "in/log", 0);
    w_.Append("in/log", "two\nthree\n");
  });
  Becomes("one\t1\nthree\t1\ntwo\t1\n");
}

TEST_F(WatchedFolder, TruncationLeavesAHoleOfNuls) {
  const File log(w_ / "in/log", O_WRONLY | O_CREAT);
  log.Write("one\n");
  Start();
  fs::resize_file(w_ / "in/log", 0);
  log.Write(" two\n");
  Becomes(std::string(4, '\0') + "\t1\ntwo\t1\n");
  log.WriteAt(80 << 20, "far\n");
  Reports("longer than the limit");
}

TEST_F(WatchedFolder, ALastLineWaitsForAPauseAndIsTakenBackIfItGrows) {
  Start();
  const File log(w_ / "in/log", O_WRONLY | O_CREAT);
  log.Write("whole\nhal");
  Becomes("hal\t1\nwhole\t1\n");
  log.Write("f\n");
  Becomes("half\t1\nwhole\t1\n");
}

TEST_F(WatchedFolder, AHalfWrittenGzipIsPendingAndACorruptOneIsHeld) {
  Start();
  const std::string archive = Gzip("one\n") + Gzip("two\n");
  w_.Write("in/a.gz", archive.substr(0, archive.size() - 6));
  Reports(R"("held":0,"pending":1)");
  EXPECT_EQ(daemon_->Get("/healthz").status, 200);
  EXPECT_EQ(w_.Output(), "");
  w_.Append("in/a.gz", archive.substr(archive.size() - 6));
  Becomes("one\t1\ntwo\t1\n");

  std::string corrupt = Gzip("three\n");
  corrupt[corrupt.size() - 6] ^= 1;
  w_.Write("in/b.gz", corrupt);
  w_.Write("in/c", "four\n");
  Reports(R"("held":1)");
  Reports(R"("healthy":false)");
  Becomes("four\t1\none\t1\ntwo\t1\n");
  EXPECT_EQ(daemon_->Get("/healthz").status, 503);
  w_.Remove("in/b.gz");
  Reports(R"("healthy":true)");
}

TEST_F(WatchedFolder, ABrokenEndIsHeldWhenItsMinuteIsOver) {
  Start();
  w_.Write("half.gz", Gzip("one two three\n").substr(0, 14));
  fs::last_write_time(w_ / "half.gz", fs::file_time_type::clock::now() - std::chrono::seconds(59));
  w_.Rename("half.gz", "in/half.gz");
  Reports(R"("held":1,"pending":0)");
}

TEST_F(WatchedFolder, RotationCompressionAndRenamesNeverChangeAKey) {
  w_.Write("in/log", "one\n");
  Start();
  w_.Rename("in/log", "in/log.1");
  w_.Write("in/log.1.gz", Gzip("one\n"));
  ASSERT_TRUE(daemon_->AwaitLog("stands beside it"));
  w_.Remove("in/log.1");
  ASSERT_EQ(w_.Refold({"run", "job.yaml"}).status, 0);
  w_.Rename("in/log.1.gz", "in/0.gz");
  for (int i = 0; i < 300; ++i) {
    w_.Rename("in/" + std::to_string(i) + ".gz", "in/" + std::to_string(i + 1) + ".gz");
    w_.Write("in/brief", "");
    w_.Remove("in/brief");
  }
  ASSERT_EQ(w_.Refold({"run", "job.yaml"}).status, 0);
  EXPECT_EQ(w_.Refold({"changes", "job.yaml", "--since", "1"}).out, "");
  EXPECT_EQ(w_.Output(), "one\t1\n");
}

TEST_F(WatchedFolder, EqualFilesLateFilesAndRewritesThatKeepSizeAndTime) {
  w_.Write("in/a", "one\n");
  Start();
  w_.Write("late", "one\n");
  fs::last_write_time(w_ / "late", fs::last_write_time(w_ / "late") - std::chrono::hours(9999));
  w_.Rename("late", "in/late");
  Becomes("one\t2\n");
  const fs::file_time_type time = fs::last_write_time(w_ / "in/a");
  Unseen([&] {
    w_.Write("in/a", "two\n");
    fs::last_write_time(w_ / "in/a", time);
  });
  Becomes("one\t1\ntwo\t1\n");
}

TEST_F(WatchedFolder, TheEventQueueOverflows) {
  size_t capacity = 0;
  std::ifstream("/proc/sys/fs/inotify/max_queued_events") >> capacity;
  if (capacity == 0 || capacity > 200'000) GTEST_SKIP() << "the queue is too long to fill";
  Start();
  Unseen([&] {
    // Hidden files, so that no event but the overflow is a reason to look.
    const File a(w_ / "in/.a", O_WRONLY | O_CREAT);
    const File b(w_ / "in/.b", O_WRONLY | O_CREAT);
    for (size_t i = 0; i <= capacity; ++i) (i % 2 == 0 ? a : b).Write("x");
    w_.Write("in/unseen/a", "one\n");
  });
  Becomes("one\t1\n");
  w_.Append("in/unseen/a", "one\n");
  Becomes("one\t2\n");
}

TEST_F(WatchedFolder, NewFoldersAreWrittenToAtOnceAndMoved) {
  Start("in/**/*.log");
  for (int i = 0; i < 20; ++i) w_.Write("in/" + std::to_string(i) + "/b/c/x.log", "one\n");
  Becomes("one\t20\n");
  w_.Rename("in/0", "in/moved");
  w_.Rename("in/1", "outside");
  Becomes("one\t19\n");
  w_.Append("in/moved/b/c/x.log", "two\n");
  Becomes("one\t19\ntwo\t1\n");
}

TEST_F(WatchedFolder, ACurrentSymlinkIsRepointed) {
  w_.Write("v1/logs/a", "one\n");
  w_.Write("v2/logs/a", "two\n");
  Repoint("current", "v1");
  Start("current/logs");
  Repoint("current", "v2");
  Becomes("two\t1\n");
  w_.Append("v2/logs/a", "two\n");
  Becomes("two\t2\n");
}

TEST_F(WatchedFolder, FilesWrittenByAnotherName) {
  w_.Write("elsewhere/soft", "");
  w_.Write("in/first", "");
  Start();
  Repoint("in/soft", "../elsewhere/soft");
  fs::create_hard_link(w_ / "in/first", w_ / "in/second");
  Reports(R"("total":3)");
  w_.Append("elsewhere/soft", "soft\n");
  Becomes("soft\t1\n");
  w_.Append("in/first", "hard\n");
  Becomes("hard\t2\nsoft\t1\n");
  w_.Remove("elsewhere/soft");
  Becomes("hard\t2\n");
  w_.Write("elsewhere/soft", "back\n");
  Becomes("back\t1\nhard\t2\n");
}

TEST_F(WatchedFolder, ASingleFileIsReplaced) {
  w_.Write("in/log", "one\n");
  Start("in/log");
  w_.Write("in/next", "two\n");
  w_.Rename("in/next", "in/log");
  Becomes("two\t1\n");
  w_.Append("in/log", "two\n");
  Becomes("two\t2\n");
}

TEST_F(WatchedFolder, AnUnmountedRootHoldsTheJob) {
  w_.Write("disk/a", "one\n");
  Repoint("root", "disk");
  Start("root");
  w_.Rename("disk", "away");
  Reports("is missing");
  // What an unmount leaves: no files, on another device.
  Repoint("root", "/dev/pts");
  Reports("on another device");
  EXPECT_EQ(daemon_->Get("/healthz").status, 503);
  EXPECT_EQ(daemon_->Get("/v1/jobs/job/keys/one").status, 200);
  w_.Append("away/a", "one\n");
  Repoint("root", "away");
  Becomes("one\t2\n");
  Reports(R"("healthy":true)");
}

TEST_F(WatchedFolder, WritesThatRaiseNoEvent) {
  for (const char* watch : {"watch: {rescan: 100ms}", "watch: {poll: 100ms, rescan: 1h}"}) {
    daemon_.reset();
    fs::remove_all(w_ / ".refold");
    w_.Write("in/a", "one\n");
    const File file(w_ / "in/a", O_RDWR);
    Start("in", watch);
    auto* bytes = static_cast<char*>(mmap(nullptr, 4, PROT_WRITE, MAP_SHARED, file.fd(), 0));
    bytes[0] = 'O';
    Becomes("One\t1\n");
    munmap(bytes, 4);
  }
}

TEST_F(WatchedFolder, AFileIsTruncatedWhileItIsRead) {
  Start();
  std::string text;
  while (text.size() < 2'000'000) text += "many words\n";
  for (int i = 0; i < 30; ++i) {
    w_.Append("in/a", text);
    fs::resize_file(w_ / "in/a", 5);
  }
  Becomes("many\t1\n");
}

TEST_F(WatchedFolder, AWriterPausesAtEveryByteOfACrlfAndAQuotedField) {
  w_.Write("job.yaml",
           "input: {path: in, format: csv}\nmapper: {type: fields, key: k}\nreducer: count\n");
  daemon_.emplace(w_);
  const File log(w_ / "in/a.csv", O_WRONLY | O_CREAT);
  for (const char c : std::string_view("k,v\r\n\"a\r\nb\",1\r\nc,\"2\"\r\n")) {
    const std::string before = daemon_->Get("/metrics").body;
    const size_t at = before.find("\nrefold_bytes_read_total");
    const std::string line = before.substr(at, before.find('\n', at + 1) - at + 1);
    log.Write({&c, 1});
    ASSERT_TRUE(Eventually([&] { return daemon_->Get("/metrics").body.find(line) == line.npos; }));
  }
  Becomes("a\\r\\nb\t1\nc\t1\n");
  Reports(R"("held":0,"pending":0)");
}

TEST_F(WatchedFolder, RunningOutOfWatchesFallsBackToPolling) {
  // The limit is that of a user namespace of the test's own.
  w_.Write("start.sh",
           "cd \"$(dirname \"$0\")\" && echo 1 >/proc/sys/user/max_inotify_watches || exit 1\n"
           "timeout 100 " REFOLD_PROGRAM " watch job.yaml >log 2>&1 &\necho $! >pid\n");
  const std::string command = "unshare -Ur sh " + (w_ / "start.sh").string() + " 2>/dev/null";
  if (std::system(command.c_str()) != 0)  // NOLINT(concurrency-mt-unsafe)
    GTEST_SKIP() << "user namespaces are not available";
  EXPECT_TRUE(Eventually([&] { return w_.Exists("out.tsv"); }));
  w_.Write("in/a", "one\n");
  EXPECT_TRUE(Eventually([&] { return w_.Exists("out.tsv") && w_.Read("out.tsv") == "one\t1\n"; }));
  EXPECT_NE(w_.Read("log").find("fs.inotify.max_user_watches"), std::string::npos);
  kill(std::stoi(w_.Read("pid")), SIGTERM);
  EXPECT_TRUE(Eventually([&] { return !w_.Exists(".refold/job/daemon.sock"); }));
}

class WatchedHistory : public testing::TestWithParam<size_t> {};

TEST_P(WatchedHistory, EndsInWhatANaiveModelGives) {
  const ModelJob job = ModelJobs()[GetParam()];
  const Workspace workspace(job.spec + "\nwatch: {rescan: 1h, output_interval: 0ms}\n");
  History history(workspace, job, 77 + GetParam());
  const RunningDaemon daemon(workspace);
  std::string steps;
  for (int step = 0; step < 12; ++step) {
    for (int left = step % 4 == 0 ? 5 : 1; left > 0; --left) steps += history.Step() + '\n';
    const std::string answer = history.Answer();
    ASSERT_EQ(daemon.AwaitResult(answer), answer) << steps;
  }
  const std::string answer = history.Answer();
  EXPECT_TRUE(Eventually(
      [&] { return workspace.Exists("out.tsv") && workspace.Read("out.tsv") == answer; }));
}

INSTANTIATE_TEST_SUITE_P(EveryJob, WatchedHistory, testing::Range<size_t>(0, ModelJobs().size()),
                         [](const auto& test) { return ModelJobs()[test.param].name; });

}  // namespace
}  // namespace refold
