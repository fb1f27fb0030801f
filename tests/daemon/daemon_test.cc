// Specs, chains, failures, stopping, and the other commands beside a daemon.
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>

#include "runner/daemon/budget.h"
#include "tests/support/running_daemon.h"

namespace refold {
namespace {

using testing::HasSubstr;

const std::string kWords = "input: in\nmapper: words\nreducer: count\n";
const std::string kLower = "input: in\nmapper: {type: words, lowercase: true}\nreducer: count\n";

bool AwaitFile(const Workspace& w, std::string_view name, std::string_view text) {
  return Eventually([&] { return w.Exists(name) && w.Read(name) == text; });
}

TEST(Daemon, SpecsInAFolderAreAddedEditedBrokenAndRemovedLive) {
  const Workspace w(kWords);
  w.Write("in/a", "One one\n");
  const RunningDaemon daemon(w, {"."});
  w.Write("more.yml", kWords);
  EXPECT_TRUE(daemon.AwaitAnswer("/v1/jobs/more/keys/One", R"("count":1)"));
  w.Write("more.yml", kLower);
  EXPECT_TRUE(daemon.AwaitAnswer("/v1/jobs/more/keys/one", R"("count":2)"));

  w.Write("more.yml", "input: in\nmapper: words\nreducer: cuont\n");
  EXPECT_TRUE(daemon.AwaitLog("more.yml:3:10"));
  EXPECT_TRUE(daemon.AwaitAnswer("/v1/jobs", "cuont"));
  w.Append("in/a", "ONE\n");
  EXPECT_TRUE(daemon.AwaitAnswer("/v1/jobs/more/keys/one", R"("count":3)"));

  w.Remove("more.yml");
  EXPECT_TRUE(daemon.AwaitLog("more: stopped"));
  EXPECT_EQ(daemon.Get("/v1/jobs/more").status, 404);
  EXPECT_NE(JobStore::TryLock(w / ".refold/more", "a test"), nullptr);
  w.Write("twin.yaml", kWords + "name: job\n");
  EXPECT_TRUE(daemon.AwaitLog("twin.yaml is not run"));
}

TEST(Daemon, SighupReadsASpecWhoseChangeRaisedNoEvent) {
  const Workspace w(kWords);
  w.Write("in/a", "One\n");
  std::filesystem::create_hard_link(w / "job.yaml", w / "in/.spec");
  const RunningDaemon daemon(w);
  EXPECT_TRUE(daemon.AwaitLog("generation 1"));
  w.Write("in/.spec", kLower);
  daemon.Signal(SIGHUP);
  EXPECT_EQ(daemon.AwaitResult("one\t1\n"), "one\t1\n");
}

TEST(Daemon, AnEditedScriptRebuildsItsJob) {
  const Workspace w(
      "input: in\nmapper: {type: exec, command: [sh, map.sh]}\nreducer: count\nwatch: {rescan: "
      "1h}\n");
  w.Write("in/a", "one\n");
  w.Write("map.sh", "cat\n");
  const RunningDaemon daemon(w);
  EXPECT_TRUE(daemon.AwaitAnswer("/v1/jobs/job/keys/one", R"("count":1)"));
  w.Write("map.sh", "sed s/one/two/\n");
  EXPECT_TRUE(daemon.AwaitAnswer("/v1/jobs/job/keys/two", R"("count":1)"));
}

TEST(Daemon, RefusesToStartWrongly) {
  const Workspace w;
  w.Write("bad.yaml", "input: in\n");
  w.Write("empty", "\n");
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases = {
      {{"watch", "job.yaml", "bad.yaml"}, "bad.yaml:1"},
      {{"watch", "absent.yaml"}, "absent.yaml"},
      {{"watch", ".", "--state", "s"}, "one job's files"},
      {{"watch", "job.yaml", "--listen", "0.0.0.0:0"}, "--token-file"},
      {{"watch", "job.yaml", "--listen", "localhost"}, "HOST:PORT"},
      {{"watch", "job.yaml", "--listen", "0", "--token-file", "empty"}, "one line"}};
  for (const auto& [arguments, message] : cases) {
    const Outcome outcome = w.Refold(arguments);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_FALSE(w.Exists(".refold"));
}

TEST(Daemon, TheOutputKeepsItsIntervalAndIsWrittenAtAStop) {
  const Workspace w(kWords + "output: out.tsv\nwatch: {output_interval: 1h}\n");
  w.Write("in/a", "one\n");
  RunningDaemon daemon(w);
  EXPECT_TRUE(AwaitFile(w, "out.tsv", "one\t1\n"));
  w.Append("in/a", "one\n");
  EXPECT_EQ(daemon.AwaitResult("one\t2\n"), "one\t2\n");
  EXPECT_EQ(w.Read("out.tsv"), "one\t1\n");
  EXPECT_EQ(daemon.Terminate().status, 0);
  EXPECT_EQ(w.Read("out.tsv"), "one\t2\n");
  EXPECT_FALSE(w.Exists(".refold/job/daemon.sock"));
}

TEST(Daemon, AnOutputAmongTheInputsIsRestoredAndNeverRead) {
  const Workspace w(kWords + "output: in/out.tsv\nwatch: {output_interval: 10ms, rescan: 1h}\n");
  w.Write("in/a", "one\n");
  const RunningDaemon daemon(w);
  EXPECT_TRUE(AwaitFile(w, "in/out.tsv", "one\t1\n"));
  w.Write("in/out.tsv", "altered\n");
  EXPECT_TRUE(AwaitFile(w, "in/out.tsv", "one\t1\n"));
  w.Remove("in/out.tsv");
  EXPECT_TRUE(AwaitFile(w, "in/out.tsv", "one\t1\n"));
  EXPECT_THAT(daemon.Get("/v1/jobs/job").body, HasSubstr(R"("generation":1,)"));
}

TEST(Daemon, RunAsksItToCatchUpEvenThroughALongPath) {
  const std::string state = std::string(150, 's');
  const std::string rest = "output: out.tsv\nstate: " + state +
                           "\nwatch: {debounce: 1h, rescan: 1h, output_interval: 1h}\n";
  const Workspace w(kWords + rest);
  const RunningDaemon daemon(w);
  EXPECT_TRUE(daemon.AwaitLog("generation 1"));
  EXPECT_EQ(std::filesystem::status(w / (state + "/daemon.sock")).permissions(),
            std::filesystem::perms(0600));
  w.Write("in/a", "One one");
  EXPECT_THAT(w.Refold({"run", "job.yaml", "--json"}).out,
              HasSubstr(R"("generation":2,"files":{"added":1,)"));
  EXPECT_EQ(w.Read("out.tsv"), "One\t1\none\t1\n");
  EXPECT_THAT(w.Refold({"run", "job.yaml", "--rebuild"}).err, HasSubstr("it was asked for"));
  EXPECT_EQ(w.Refold({"run", "job.yaml", "--set", "output.limit=1"}).out, "One\t1\n");
  EXPECT_EQ(w.Refold({"run", "job.yaml", "--output", "copy.csv"}).status, 0);
  EXPECT_EQ(w.Read("copy.csv"), "key,count\nOne,1\none,1\n");
  EXPECT_EQ(w.Refold({"run", "job.yaml", "--output", "in/a"}).status, 2);
  const Outcome other =
      w.Refold({"run", "job.yaml", "--state", state, "--set", "mapper.lowercase=true"});
  EXPECT_EQ(other.status, 2);
  EXPECT_THAT(other.err, HasSubstr("mapper.lowercase"));

  w.Write("job.yaml", kLower + rest);
  EXPECT_EQ(w.Refold({"run", "job.yaml"}).status, 0);
  EXPECT_EQ(w.Read("out.tsv"), "one\t2\n");
  EXPECT_EQ(w.Refold({"get", "job.yaml", "one"}).out, "one\t2\n");
  w.Write("in/b", "\xFF\n");
  const Outcome held = w.Refold({"run", "job.yaml"});
  EXPECT_EQ(held.status, 1);
  EXPECT_THAT(held.err, HasSubstr("in/b:1"));
  w.Rename("in", "away");
  EXPECT_THAT(w.Refold({"run", "job.yaml"}).err, HasSubstr("is missing"));
}

TEST(Daemon, WaitsForAnotherWriterAndServesMeanwhile) {
  const Workspace w;
  w.Write("in/a", "one\n");
  w.Run();
  std::unique_ptr<JobStore> store = JobStore::TryLock(w / ".refold/job", "a test");
  w.Append("in/a", "one\n");
  const RunningDaemon daemon(w);
  EXPECT_TRUE(daemon.AwaitLog("waiting for a test"));
  EXPECT_TRUE(daemon.AwaitAnswer("/v1/jobs/job/keys/one", R"("count":1)"));
  store.reset();
  EXPECT_TRUE(daemon.AwaitAnswer("/v1/jobs/job/keys/one", R"("count":2)"));
}

TEST(Daemon, RecoversWhenTheDiskHasRoomAgainOrTheStateIsDeleted) {
  const Workspace w;
  w.Write("in/a", "one\n");
  const RunningDaemon daemon(w);
  EXPECT_TRUE(AwaitFile(w, "out.tsv", "one\t1\n"));
  rlimit room{};
  const rlimit full{1, RLIM_INFINITY};
  ASSERT_EQ(prlimit(daemon.pid(), RLIMIT_FSIZE, &full, &room), 0);
  w.Append("in/a", "one\n");
  EXPECT_TRUE(daemon.AwaitAnswer("/healthz", "File too large"));
  EXPECT_THAT(daemon.Get("/v1/jobs/job/keys/one").body, HasSubstr(R"("count":1)"));
  ASSERT_EQ(prlimit(daemon.pid(), RLIMIT_FSIZE, &room, nullptr), 0);
  EXPECT_TRUE(AwaitFile(w, "out.tsv", "one\t2\n")) << daemon.Get("/healthz").body;
  EXPECT_TRUE(daemon.AwaitAnswer("/healthz", R"("healthy":true)"));

  w.Rename(".refold", ".deleted");
  w.Append("in/a", "one\n");
  EXPECT_TRUE(AwaitFile(w, "out.tsv", "one\t3\n"));
  EXPECT_EQ(JobStore::TryLock(w / ".refold/job", "a test"), nullptr);
}

TEST(Daemon, AStuckJobAndAFailingOneHoldUpNeitherOthersNorAStop) {
  const Workspace w;
  w.Write("stuck.yaml", kWords);
  w.Write("failing.yaml", "input: absent\nmapper: words\nreducer: count\n");
  RunningDaemon daemon(w, {"."});
  EXPECT_TRUE(daemon.AwaitLog("stuck: generation 1"));
  const FileLock reader(w / ".refold/stuck/db-1/gate.lock", /*exclusive=*/false);
  reader.Lock();
  w.Write("in/a", "one\n");
  EXPECT_TRUE(daemon.AwaitAnswer("/v1/jobs/stuck", R"("activity":"updating")"));
  w.Append("in/a", "one\n");
  EXPECT_TRUE(AwaitFile(w, "out.tsv", "one\t2\n"));
  EXPECT_EQ(daemon.Get("/v1/jobs/failing/keys/one").status, 503);
  EXPECT_EQ(daemon.Terminate().status, 0);
}

TEST(Daemon, StoppedOrKilledInMidUpdateItCatchesUpAtTheNextStart) {
  const Workspace w;
  for (const int number : {SIGTERM, SIGKILL}) {
    RunningDaemon daemon(w);
    std::string text;
    for (int i = 0; i < 300'000; ++i) text += "one two\n";
    w.Append("in/a", text);
    daemon.Signal(number);
    EXPECT_EQ(daemon.Wait().status, number == SIGTERM ? 0 : 128 + number);
  }
  const RunningDaemon daemon(w);
  EXPECT_TRUE(AwaitFile(w, "out.tsv", "one\t600000\ntwo\t600000\n"));
}

TEST(Daemon, RunsUpstreamJobsOrFollowsTheirOwner) {
  const Workspace w(kWords);
  const std::string spec =
      "input: {job: job.yaml}\nmapper: {type: fields, key: count}\nreducer: count\n";
  w.Write("first.yaml", spec);
  w.Write("second.yaml", spec);
  w.Write("in/a", "a A b b\n");
  const RunningDaemon owner(w, {"first.yaml"});
  EXPECT_EQ(owner.AwaitResult("1\t2\n2\t1\n", "first.yaml"), "1\t2\n2\t1\n");
  const RunningDaemon follower(w, {"second.yaml"});
  EXPECT_TRUE(follower.AwaitLog("second: generation 1"));
  w.Append("in/a", "b\n");
  for (const char* name : {"first.yaml", "second.yaml"})
    EXPECT_EQ(follower.AwaitResult("1\t2\n3\t1\n", name), "1\t2\n3\t1\n");
  w.Write("job.yaml", kLower);
  for (const char* name : {"first.yaml", "second.yaml"})
    EXPECT_EQ(follower.AwaitResult("2\t1\n3\t1\n", name), "2\t1\n3\t1\n");
  EXPECT_EQ(w.Refold({"run", "second.yaml"}).status, 0);
  EXPECT_THAT(owner.err(), testing::Not(HasSubstr(" error ")));
}

TEST(Budget, AnOutputTakesNoThreadsFromUpdates) {
  Budget budget(Limits::kDefaultMemory, 4);
  const Monitor monitor;
  const Budget::Share output(budget, Budget::Work::kBackground, monitor);
  EXPECT_EQ(output.limits().threads, 2);
  EXPECT_EQ(Budget::Share(budget, Budget::Work::kLong, monitor).limits().threads, 4);
}

TEST(Budget, LongWorkLeavesRoomForBriefWork) {
  Budget budget(uint64_t{256} << 20, 4);
  Monitor impatient;
  impatient.stop = true;
  const Budget::Share first(budget, Budget::Work::kLong, impatient);
  const Budget::Share second(budget, Budget::Work::kLong, impatient);
  std::optional<Budget::Share> third(std::in_place, budget, Budget::Work::kLong, impatient);
  EXPECT_THROW(Budget::Share(budget, Budget::Work::kLong, impatient), Error);
  const Budget::Share brief(budget, Budget::Work::kBrief, impatient);
  EXPECT_THROW(Budget::Share(budget, Budget::Work::kBrief, impatient), Error);
  EXPECT_EQ(first.limits().threads, 4);
  EXPECT_EQ(second.limits().threads, 1);
  third.reset();
  EXPECT_NO_THROW(Budget::Share(budget, Budget::Work::kBrief, impatient));
}

}  // namespace
}  // namespace refold
