#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <thread>

#include "runner/query/result_cursor.h"
#include "runner/shards/map_task.h"
#include "tests/support/running_daemon.h"
#include "tests/support/workspace.h"

namespace refold {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using Words = std::vector<std::string>;

std::string Numbers(int from, int to) {
  std::string lines;
  for (int number = from; number < to; ++number) lines += std::to_string(number * 7 % 501) + '\n';
  return lines;
}

std::vector<fs::path> ShardFolders(const Workspace& workspace) {
  const fs::path home = View::Open(workspace.Load())->snapshot().database().folder();
  return {fs::directory_iterator(home / "shards"), {}};
}

std::string FailureOf(const Workspace& workspace) {
  try {
    workspace.Run();
  } catch (const Error& error) {
    return error.what();
  }
  return "no failure";
}

// Runs the real `refold task`, each as twins.
class TwinCluster final : public Cluster {
 public:
  std::optional<std::string> Run(const fs::path& round, std::span<const size_t> numbers,
                                 const Monitor& /*monitor*/) override {
    for (const size_t number : numbers) {
      if (!may_start(Round(round), number)) return "a machine was lost";
      const Words words = {"task", round, "--number", std::to_string(number)};
      Program first("/", words);
      Program second("/", words);
      if (std::min(first.Wait().status, second.Wait().status) != 0) return "a task failed";
    }
    return {};
  }

  std::function<bool(const Round&, size_t)> may_start = [](const Round&, size_t) { return true; };
};

bool IsMapRound(const Round& round) {
  return round.Read<RoundHeader>(Round::kHeader).kind == RoundHeader::Kind::kMap;
}

TEST(Shards, EveryReaderSaysWhatItDoesOnOneMachine) {
  for (const std::string stages :
       {"mapper: {type: lines, as: number}\nreducer: rank\n",
        "mapper: {type: fields, key: 1, value: $file}\nreducer: concat\n"}) {
    const Workspace workspace("input: in\n" + stages);
    workspace.Write("in/a", Numbers(0, 900));
    for (int generation = 1; generation <= 2; ++generation) {
      ASSERT_EQ(workspace.Refold({"run", "job.yaml", "--state", "one"}).status, 0);
      ASSERT_EQ(workspace.Refold({"run", "job.yaml", "--shards", "3"}).status, 0);
      workspace.Write("in/b", Numbers(450, 490));
    }
    for (Words words : std::vector<Words>{{"scan", "job.yaml"},
                                          {"scan", "job.yaml", "--from", "250", "--to", "400"},
                                          {"get", "job.yaml", "144"},
                                          {"changes", "job.yaml"},
                                          {"inspect", "skew", "job.yaml"},
                                          {"inspect", "why", "job.yaml", "144"}}) {
      SCOPED_TRACE(stages + words[0] + ' ' + words[1]);
      const Outcome sharded = workspace.Refold(words);
      words.insert(words.end(), {"--state", "one"});
      EXPECT_EQ(sharded.status, 0) << sharded.err;
      EXPECT_NE(sharded.out, "");
      EXPECT_EQ(sharded.out, workspace.Refold(words).out);
    }
  }
}

TEST(Shards, TheirNumberIsRememberedAndChangingItRebuilds) {
  const Workspace workspace;
  workspace.Write("in/a", "pear plum pear\n");
  const auto run = [&](Words flags) {
    flags.insert(flags.begin(), {"run", "job.yaml"});
    const Outcome outcome = workspace.Refold(flags);
    EXPECT_EQ(workspace.Read("out.tsv"), "pear\t2\nplum\t1\n");
    return outcome.out + outcome.err;
  };
  run({"--shards", "4"});
  EXPECT_THAT(run({}), testing::AllOf(HasSubstr("up to date"), HasSubstr("0 of 4 shards")));
  EXPECT_THAT(run({"--rebuild"}), HasSubstr("of 4 shards"));
  EXPECT_THAT(run({"--shards", "2", "--dry-run"}), HasSubstr("would be rebuilt: the number of"));
  EXPECT_THAT(run({"--shards", "2"}),
              HasSubstr("rebuilt, because the number of shards changed from 4 to 2"));
  EXPECT_THAT(run({"--shards", "0", "--json"}), testing::Not(HasSubstr("shards_updated")));
  EXPECT_THAT(run({"--shards", "1025"}), HasSubstr("past the limit of 1024"));
}

TEST(Shards, OnlyWhatChangedIsMappedAndOnlyTouchedShardsAreUpdated) {
  Workspace workspace;
  workspace.options.shards = 4;
  workspace.Write("in/a", Numbers(0, 200));
  EXPECT_EQ(workspace.Run().shards_updated, 4);

  workspace.Append("in/a", "plum\n");
  const UpdateReport appended = workspace.Run();
  EXPECT_EQ(appended.bytes_mapped, 5);
  EXPECT_EQ(appended.keys_reduced, 1);
  EXPECT_EQ(appended.shards_updated, 1);
  EXPECT_EQ(ShardFolders(workspace).size(), 4);

  workspace.Rename("in/a", "in/b");
  EXPECT_EQ(workspace.Run().shards_updated, 0);
  workspace.Write("in/copy", workspace.Read("in/b"));
  EXPECT_EQ(workspace.Run().bytes_mapped, 0);
  EXPECT_THAT(workspace.Output(), HasSubstr("plum\t2\n"));
}

TEST(Shards, AHeldFileKeepsItsLastGoodPartAndWhatWasMappedOfIt) {
  Workspace workspace("input: in\nmapper: {type: lines, as: number}\nreducer: count\n");
  workspace.options.shards = 3;
  workspace.options.limits = TinyLimits();
  workspace.Write("in/a", "1000\n");
  workspace.Run();
  const std::string good = Numbers(0, 500);
  workspace.Write("in/a", good + "oops\n");
  const UpdateReport held = workspace.Run();
  EXPECT_THAT(held.held, testing::ElementsAre(HasSubstr("in/a:501")));
  EXPECT_FALSE(held.is_new_generation);
  EXPECT_EQ(workspace.Output(), "1000\t1\n");

  workspace.Write("in/a", good);
  const UpdateReport fixed = workspace.Run();
  EXPECT_LT(fixed.bytes_mapped, good.size() / 2);
  EXPECT_EQ(fixed.keys_total, 500);
}

TEST(Shards, BackupCompactAndVerifyCoverThemAll) {
  Workspace workspace;
  workspace.options.shards = 3;
  workspace.Write("in/a", Numbers(0, 300));
  workspace.Write("in/b", Numbers(300, 3000));
  workspace.Run();
  workspace.Remove("in/b");
  workspace.Run();
  const std::string rows = workspace.Output();
  ASSERT_EQ(workspace.Refold({"backup", "job.yaml", "copy"}).status, 0);
  EXPECT_THAT(workspace.Refold({"compact", "job.yaml", "--json"}).out,
              testing::ContainsRegex("\"bytes_reclaimed\":[1-9]"));
  EXPECT_EQ(workspace.Output(), rows);

  workspace.Write("in/c", "plum\n");
  EXPECT_EQ(workspace.Refold({"run", "job.yaml", "--state", "copy", "--output", "-"}).out,
            rows + "plum\t1\n");
  EXPECT_EQ(workspace.Refold({"verify", "job.yaml", "--state", "copy"}).status, 0);

  fs::remove_all(ShardFolders(workspace).front());
  const Outcome damaged = workspace.Refold({"verify", "job.yaml"});
  EXPECT_EQ(damaged.status, 1);
  EXPECT_THAT(damaged.out + damaged.err, HasSubstr("--rebuild"));
  workspace.options.rebuild = true;
  workspace.Run();
  EXPECT_EQ(workspace.Output(), rows + "plum\t1\n");
}

TEST(Shards, AReaderBesideTheWriterSeesWholeGenerations) {
  Workspace workspace;
  workspace.options.shards = 4;
  workspace.Write("in/a", Numbers(0, 40));
  workspace.Run();
  const std::jthread reader([job = workspace.Load()](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const std::shared_ptr<const View> view = View::Open(job);
      uint64_t words = 0;
      for (ResultCursor cursor(*view, KeyRange()); cursor.NextKey();) {
        words += static_cast<uint64_t>(cursor.occurrences());
      }
      EXPECT_EQ(words, 40 * view->head().generation);
    }
  });
  for (int step = 0; step < 8; ++step) {
    workspace.Append("in/a", Numbers(0, 40));
    workspace.Run();
  }
}

TEST(Shards, TheDaemonKeepsThemCurrent) {
  const Workspace workspace;
  workspace.Write("in/a", "pear\n");
  ASSERT_EQ(workspace.Refold({"run", "job.yaml", "--shards", "2"}).status, 0);
  const RunningDaemon daemon(workspace);
  workspace.Write("in/b", "plum\n");
  EXPECT_EQ(daemon.AwaitResult("pear\t1\nplum\t1\n"), "pear\t1\nplum\t1\n");
  EXPECT_EQ(workspace.Refold({"compact", "job.yaml"}).status, 0);
  workspace.Remove("in/a");
  EXPECT_EQ(daemon.AwaitResult("plum\t1\n"), "plum\t1\n");
  EXPECT_THAT(workspace.Refold({"run", "job.yaml", "--shards", "3"}).err,
              HasSubstr("keeps its 2 shards"));
}

TEST(Tasks, TwinsLeaveOneVersionAndALostTaskLeavesTheLastGeneration) {
  Workspace workspace;
  TwinCluster cluster;
  workspace.options.shards = 3;
  workspace.options.cluster = &cluster;
  workspace.Write("in/a", Numbers(0, 100));
  workspace.Run();
  const std::string before = workspace.Output();

  workspace.Write("in/b", Numbers(50, 150));
  cluster.may_start = [](const Round& round, size_t task) { return IsMapRound(round) || task < 2; };
  EXPECT_EQ(FailureOf(workspace), "a machine was lost");
  EXPECT_EQ(workspace.Output(), before);

  cluster.may_start = TwinCluster().may_start;
  EXPECT_EQ(workspace.Run().keys_total, 150);
  EXPECT_EQ(ShardFolders(workspace).size(), 3);
  EXPECT_EQ(workspace.Refold({"verify", "job.yaml"}).status, 0);
}

TEST(Tasks, KnowAFileByAnotherMachinesDeviceNumber) {
  Workspace workspace;
  TwinCluster cluster;
  workspace.options.shards = 1;
  workspace.options.cluster = &cluster;
  cluster.may_start = [](const Round& round, size_t number) {
    if (!IsMapRound(round)) return true;
    auto task = round.Read<MapTask>(Round::Task(number));
    ++task.files.front().stat.device;
    round.Write(Round::Task(number), task);
    return true;
  };
  workspace.Write("in/a", "pear\n");
  workspace.Run();
  EXPECT_EQ(workspace.Output(), "pear\t1\n");
}

TEST(Tasks, RunScriptsAndRefuseOnesThatChangeMeanwhile) {
  const std::string spec =
      "input: in\nmapper: {type: exec, command: [cat]}\n"
      "reducer: {type: exec, command: [sh, reduce.sh]";
  Workspace workspace(spec + ", per_key: true}\n");
  TwinCluster cluster;
  workspace.options.shards = 2;
  workspace.options.cluster = &cluster;
  workspace.Write("reduce.sh",
                  "awk '{ print; print \"reporter:counter:g,n,1\" >\"/dev/stderr\" }'");
  workspace.Write("in/a", "fig\t1\npear\t2\nplum\t3\n");
  workspace.Run();
  workspace.Write("in/b", "pear\t4\n");
  EXPECT_THAT(workspace.Run().counters, testing::ElementsAre(testing::Pair(testing::_, 4)));
  EXPECT_EQ(workspace.Output(), "fig\t1\npear\t2\npear\t4\nplum\t3\n");

  workspace.Remove("in/b");
  cluster.may_start = [&](const Round& /*round*/, size_t /*task*/) {
    workspace.Write("reduce.sh", "cat");
    return true;
  };
  EXPECT_THAT(FailureOf(workspace), HasSubstr("changed since the update was planned"));
  workspace.Write("job.yaml", spec + "}\n");
  EXPECT_THAT(FailureOf(workspace), HasSubstr("its reducer sees the whole stream"));
}

TEST(Spark, SaysWhatIsMissingAndIsNotStartedForNothing) {
  const Workspace workspace;
  workspace.Write("in/a", "pear\n");
  const auto run = [&](const Words& flags) {
    Words words = {"run", "job.yaml", "--spark", "local"};
    words.insert(words.end(), flags.begin(), flags.end());
    return Program(workspace.path(), words, {"PATH=", "SPARK_HOME=" + workspace.path().string()})
        .Wait();
  };
  EXPECT_THAT(run({}).err, HasSubstr("add --shards N"));
  EXPECT_THAT(run({"--shards", "2"}).err, HasSubstr("conda install -c conda-forge pyspark"));
  workspace.Write("bin/spark-submit", "#!/bin/sh\necho 'JAVA_HOME is not set' >&2\nexit 3\n");
  fs::permissions(workspace / "bin/spark-submit", fs::perms::owner_all);
  EXPECT_THAT(run({"--shards", "2"}).err,
              testing::AllOf(HasSubstr("exited with status 3"), HasSubstr("JAVA_HOME is not set")));

  // A file that was young when it was read is read once more.
  EXPECT_TRUE(Eventually([&] {
    return workspace.Refold({"run", "job.yaml", "--shards", "2"}).status == 0 &&
           run({}).status == 0;
  }));
}

}  // namespace
}  // namespace refold
