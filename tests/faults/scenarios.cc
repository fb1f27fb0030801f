#include "tests/faults/scenarios.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

namespace refold {
namespace {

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

auto OnShards(void (*prepare)(Trial&)) {
  return [prepare](Trial& trial) {
    trial.options.shards = 2;
    prepare(trial);
  };
}

// Word count, in awk. The `promise` says whether lines and keys are independent.
ModelJob ScriptedJob(bool promise) {
  ModelJob job = ModelJobs().front();
  job.name = "scripted " + job.name;
  job.spec = fmt::format(R"(input: in
mapper:
  type: exec
  per_line: {0}
  command: [awk, '{{ gsub(/\r/, " "); for (i = 1; i <= NF; i++) print $i }}']
reducer:
  type: exec
  per_key: {0}
  command:
    - awk
    - |
      function flush() {{ if (n) print key "\t" n; n = 0 }}
      $1 != key {{ flush(); key = $1 }}
      {{ n++ }}
      END {{ flush() }}
output: out.tsv
)",
                         promise);
  return job;
}

void PrepareBackup(Trial& trial) {
  PrepareGarbage(trial);
  trial.Write("copy.yaml", trial.job().spec + "state: copy\n");
}

void PrepareBackupIntoFolder(Trial& trial) {
  PrepareBackup(trial);
  std::filesystem::create_directory(trial / "copy");
}

void BackUp(const Trial& trial) {
  const Outcome outcome = trial.Refold({"backup", "job.yaml", "copy"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

// The copy is whole, or else it is no state, and the same command then makes it.
void ExpectWholeBackup(const Trial& trial, bool reported) try {
  if (!trial.Exists("copy/FORMAT")) {
    EXPECT_FALSE(reported);
    // Stopped between the moves into a folder that was there, it leaves one that is not empty.
    if (CountEndingIn(trial, "/state/FORMAT") > 0) trial.Remove("copy");
    BackUp(trial);
  }
  EXPECT_EQ(trial.Output("copy.yaml"), trial.answer());
  EXPECT_EQ(trial.Run("copy.yaml").bytes_mapped, 0);
  trial.Remove("copy");
  // Stopped at its very end, it leaves an empty temporary folder for the next backup to remove.
  if (!trial.TemporaryFolders().empty()) BackUp(trial);
  trial.Remove("copy");
} catch (const Error& error) {
  ADD_FAILURE() << "using the backup: " << error.what();
}

}  // namespace

const std::vector<Scenario>& Scenarios() {
  using enum CallKind;
  const Invocation run{{"run", "job.yaml", "--json"}};
  const Invocation rebuild{{"run", "job.yaml", "--json", "--rebuild"}};
  const Invocation shard{{"run", "job.yaml", "--json", "--shards", "2"}};
  const Invocation compact{{"compact", "job.yaml"}};
  const Invocation backup{{"backup", "job.yaml", "copy", "--json"}};
  const Invocation tiny{.tiny = true};
  static const std::vector<Scenario> scenarios = {
      {"FirstRun", run, PrepareFirstRun, kRename, "job/CURRENT"},
      {"LoggedUpdate", run, PrepareUpdate, kSync, ".log"},
      {"Rebuild", rebuild, PrepareUpdate, kRename, "job/CURRENT"},
      {"IngestedUpdate", tiny, PrepareLargeUpdate, kLink, ".sst"},
      {"ChangedSpec", tiny, PrepareChangedSpec, kRename, "job/CURRENT"},
      {"Compaction", run, PrepareCompaction, kRemove, ".sst"},
      {"CompactCommand", compact, PrepareGarbage, kRemove, ".sst"},
      {"ShardedFirstRun", shard, OnShards(PrepareFirstRun), kSync, ".runs"},
      {"ShardedUpdate", run, OnShards(PrepareUpdate), kLink, ".sst"},
      {"ShardedCompactCommand", compact, OnShards(PrepareGarbage), kLink, ".sst"},
      {"ScriptsPerKey", run, PrepareUpdate, kSync, ".log", ScriptedJob(true)},
      {"ScriptsOverEverything", run, PrepareUpdate, kSync, ".log", ScriptedJob(false)},
      {"Backup", backup, PrepareBackup, kRename, "copy", {}, ExpectWholeBackup},
      {"ShardedBackupIntoFolder", backup, OnShards(PrepareBackupIntoFolder), kRename, "copy/FORMAT",
       std::nullopt, ExpectWholeBackup}};
  return scenarios;
}

}  // namespace refold
