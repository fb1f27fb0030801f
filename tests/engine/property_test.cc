#include <gtest/gtest.h>

#include <cstdlib>

#include "runner/query/result_cursor.h"
#include "tests/support/model.h"
#include "tests/support/workspace.h"

namespace refold {
namespace {

using Results = std::map<std::string, std::string>;

Results ReadResults(const View& view) {
  Results results;
  for (ResultCursor cursor(view, KeyRange()); cursor.NextKey();) {
    results.emplace(cursor.key(), cursor.Rows().view());
  }
  return results;
}

// A follower of the feed must end up with what a scan gives.
void ExpectFeedLeadsTo(const View& view, const UpdateReport& report, Results followed,
                       const Results& results) {
  const std::optional<UpdateRecord> record = ReadUpdateRecord(view.snapshot(), report.generation);
  ASSERT_TRUE(record.has_value());
  if (!record || record->reset) return;
  uint64_t changes = 0;
  Change change;
  for (ChangeCursor cursor(view.snapshot(), report.generation); cursor.Next(change); ++changes) {
    const std::string key(change.key);
    EXPECT_EQ(std::exchange(followed[key], change.new_rows), change.old_rows);
    if (change.new_rows.empty()) followed.erase(key);
  }
  EXPECT_EQ(changes, report.keys_changed);
  EXPECT_EQ(followed, results);
}

Counters CountsOf(const UpdateReport& report) {
  Counters counts = report.counters;
  if (report.skipped_records > 0) {
    counts[ModelJob::kSkipped] = static_cast<int64_t>(report.skipped_records);
  }
  return counts;
}

void CheckHistory(const ModelJob& job, uint64_t seed, size_t shards, uint64_t step_count) {
  Workspace workspace(job.spec);
  workspace.options.shards = shards;
  workspace.options.limits = TinyLimits();
  History history(workspace, job, seed);
  Results previous;
  std::string steps = "seed " + std::to_string(seed);
  for (uint64_t step = 0; step < step_count; ++step) {
    for (uint64_t left = step % 7 == 0 ? 4 : 1; left > 0; --left) steps += "\n" + history.Step();
    SCOPED_TRACE(steps += " (run)");
    workspace.options.limits.threads = 1 + step % 3;
    const UpdateReport report = workspace.Run();
    ASSERT_EQ(report.held, std::vector<std::string>());
    ASSERT_EQ(workspace.Read("out.tsv"), history.Answer());
    if (job.counters_of) {
      ASSERT_EQ(CountsOf(report), history.Counts());
    }

    const std::shared_ptr<const View> view = View::Open(workspace.Load());
    Results results = ReadResults(*view);
    ASSERT_EQ(report.keys_total, results.size());
    if (report.is_new_generation) ExpectFeedLeadsTo(*view, report, previous, results);
    previous = std::move(results);
  }
  EXPECT_EQ(workspace.Run().bytes_mapped, 0);
}

class RandomHistory : public testing::TestWithParam<size_t> {};

// REFOLD_SEEDS=N tries more.
uint64_t Seeds(uint64_t usual) {
  const char* wanted = std::getenv("REFOLD_SEEDS");  // NOLINT(concurrency-mt-unsafe)
  return wanted != nullptr ? std::stoull(wanted) : usual;
}

TEST_P(RandomHistory, EndsInWhatANaiveModelGives) {
  const uint64_t usual = GetParam() < ModelJobs().size() ? 2 : 1;  // the later jobs are slower
  for (uint64_t seed = 0; seed < Seeds(usual) && !HasFailure(); ++seed) {
    CheckHistory(model::EveryJob()[GetParam()], 1000 * GetParam() + seed, /*shards=*/0, 40);
  }
}

TEST_P(RandomHistory, EndsInTheSameOnShards) {
  for (uint64_t seed = 0; seed < Seeds(1) && !HasFailure(); ++seed) {
    CheckHistory(model::EveryJob()[GetParam()], 1000 * GetParam() + 500 + seed,
                 2 + (GetParam() + seed) % 2, 16);
  }
}

INSTANTIATE_TEST_SUITE_P(EveryJob, RandomHistory,
                         testing::Range<size_t>(0, model::EveryJob().size()),
                         [](const auto& test) { return model::EveryJob()[test.param].name; });

}  // namespace
}  // namespace refold
