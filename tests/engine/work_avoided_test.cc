#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <thread>

#include "tests/support/archives.h"
#include "tests/support/history.h"
#include "tests/support/workspace.h"

namespace refold {
namespace {

using testing::HasSubstr;

constexpr size_t kMiB = size_t{1} << 20;
constexpr std::string_view kCallers =
    "input: in\nmapper: {type: fields, key: 2, value: 1}\nreducer: concat\n";

// Lines that differ, of few words, so that mapping them is quick.
std::string Text(size_t bytes) {
  Random random(1);
  std::vector<std::string> words(500);
  for (size_t i = 0; i < words.size(); ++i) {
    words[i] = std::string(100 + i % 7, 'w') + std::to_string(i);
  }
  std::string text;
  while (text.size() < bytes) text += random.Pick(words) + ' ' + random.Pick(words) + '\n';
  return text;
}

TEST(WorkAvoided, SmallFiles) {
  const Workspace workspace;
  workspace.Write("in/a.txt", "pear plum\n");
  EXPECT_EQ(workspace.Run().generation, 1);
  std::this_thread::sleep_for(std::chrono::milliseconds(60));
  UpdateReport report = workspace.Run();
  EXPECT_EQ(report.bytes_mapped, 0);
  EXPECT_EQ(report.keys_reduced, 0);
  EXPECT_EQ(report.generation, 1);
  EXPECT_EQ(workspace.Run().bytes_read, 0);

  workspace.Write("in/b.txt", "plum fig kiwi fig\n");
  report = workspace.Run();
  EXPECT_EQ(report.keys_reduced, 3);
  EXPECT_EQ(report.files.added, 1);
  EXPECT_EQ(report.files.unchanged, 1);
  EXPECT_EQ(workspace.Output(), "fig\t2\nkiwi\t1\npear\t1\nplum\t2\n");

  workspace.Remove("in/b.txt");
  report = workspace.Run();
  EXPECT_EQ(report.keys_reduced, 3);
  EXPECT_EQ(report.bytes_mapped, 0);
  EXPECT_EQ(report.keys_total, 2);
  EXPECT_EQ(workspace.Read("out.tsv"), "pear\t1\nplum\t1\n");
}

TEST(WorkAvoided, AHundredMebibyteFile) {
  const Workspace workspace;
  std::string text = Text(100 * kMiB);
  workspace.Write("in/big.txt", text);
  workspace.Run();

  workspace.Append("in/big.txt", "apple\n");
  UpdateReport report = workspace.Run();
  EXPECT_EQ(report.bytes_mapped, 6);
  EXPECT_EQ(report.keys_reduced, 1);

  workspace.Rename("in/big.txt", "in/old/big.txt");
  report = workspace.Run();
  EXPECT_EQ(report.bytes_mapped, 0);
  EXPECT_EQ(report.keys_reduced, 0);

  text.insert(text.find('\n', 50 * kMiB) + 1, "apple banana\n");
  workspace.Write("in/old/big.txt", text + "apple\n");
  report = workspace.Run();
  EXPECT_LE(report.bytes_mapped, 7 * kMiB);
  EXPECT_EQ(report.keys_reduced, 2);
  EXPECT_THAT(workspace.Output(), testing::StartsWith("apple\t2\nbanana\t1\n"));
}

TEST(WorkAvoided, AnEditInRepetitiveText) {
  Workspace workspace;
  workspace.options.limits.segment_bytes = 10'000;
  std::string text;
  for (int i = 0; i < 20'000; ++i) text += "the same line\n";
  workspace.Write("in/a.txt", text);
  workspace.Run();
  workspace.Write("in/a.txt", text.insert(size_t{14} * 9000, "odd\n"));
  const UpdateReport report = workspace.Run();
  EXPECT_LE(report.bytes_mapped, 30'000);
  EXPECT_EQ(report.keys_reduced, 1);
}

TEST(WorkAvoided, CopiesAndRotationMapNothing) {
  const Workspace workspace;
  std::string text;
  for (const std::string more : {"a\n", "b b\n", "c\nd"}) {
    workspace.Append("in/app.log", more);
    text += more;
    EXPECT_EQ(workspace.Run().bytes_mapped, more.size());
  }
  workspace.Write("in/app.log.gz", Gzip(text));
  workspace.Remove("in/app.log");
  EXPECT_EQ(workspace.Run().bytes_mapped, 0);

  workspace.Write("in/b.txt", "e f\n");
  workspace.Run();
  workspace.Write("in/c.txt", "e f\n");
  EXPECT_EQ(workspace.Run().bytes_mapped, 0);
  EXPECT_EQ(workspace.Output(), "a\t1\nb\t2\nc\t1\nd\t1\ne\t2\nf\t2\n");
}

TEST(WorkAvoided, ListsAreReducedOnlyWhereTheirValuesOrOrderChange) {
  const Workspace workspace(kCallers);
  workspace.Write("in/a", "1 x\n2 y\n3 z\n");
  workspace.Write("in/b", "4 x\n");
  workspace.Run();
  workspace.Write("in/a", "1 x\n5 y\n2 y\n3 z\n");
  EXPECT_EQ(workspace.Run().keys_reduced, 1);

  workspace.Rename("in/a", "in/c");
  const UpdateReport report = workspace.Run();
  EXPECT_EQ(report.bytes_mapped, 0);
  EXPECT_EQ(report.keys_reduced, 1);
  EXPECT_THAT(workspace.Output(), testing::MatchesRegex("x\t4.1\ny\t5.2\nz\t3\n"));
}

TEST(WorkAvoided, ManyAppendsLeaveFewSegments) {
  const Workspace workspace;
  const std::shared_ptr<const Job> job = workspace.Load();
  const std::unique_ptr<JobStore> store = JobStore::TryLock(job->state, "a test");
  Monitor monitor;
  uint64_t mapped = 0;
  for (int i = 0; i < 1000; ++i) {
    workspace.Append("in/app.log", fmt::format("line {:04}\n", i));
    mapped += Update(*job, *store, workspace.options, monitor).bytes_mapped;
    store->Maintenance()();
  }
  EXPECT_LE(store->catalog().files().front().Unpack().segments.size(), 32);
  EXPECT_LE(mapped, 5 * 10'000);
  EXPECT_THAT(workspace.Output(), HasSubstr("0999\t1\nline\t1000\n"));
}

TEST(WorkAvoided, AppendOnlyReadsOnlyTheEnd) {
  Workspace workspace("input: {path: in, append_only: true}\nmapper: words\nreducer: count\n");
  workspace.Write("in/a.txt", Text(kMiB));
  workspace.Run();
  workspace.Append("in/a.txt", "apple\n");
  const UpdateReport report = workspace.Run();
  EXPECT_LT(report.bytes_read, 10'000);
  EXPECT_EQ(report.bytes_mapped, 6);

  workspace.Write("in/a.txt", "truncated after all\n");
  workspace.Run();
  EXPECT_EQ(workspace.Output(), "after\t1\nall\t1\ntruncated\t1\n");
}

TEST(WorkAvoided, AnInterruptedFirstRunResumes) {
  Workspace workspace;
  workspace.options.limits.threads = 1;
  workspace.Write("in/a.txt", "mapped before the stop\n");
  workspace.Write("in/b.txt", "open");
  workspace.Write("in/c.txt", "after\n");
  const std::shared_ptr<const Job> job = workspace.Load();
  Monitor monitor;
  UpdateOptions stopping = workspace.options;
  stopping.intake.leave_open_line = [&](const auto&, const auto&) { return monitor.stop = true; };
  EXPECT_THROW(Update(*job, *JobStore::TryLock(job->state, "a test"), stopping, monitor), Error);
  EXPECT_EQ(View::TryOpen(job), nullptr);
  EXPECT_EQ(workspace.Run().bytes_mapped, 10);
}

}  // namespace
}  // namespace refold
