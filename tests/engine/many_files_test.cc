#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <malloc.h>

#include "runner/daemon/budget.h"
#include "tests/support/workspace.h"

namespace refold {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr uint64_t kMiB = uint64_t{1} << 20;

void WriteFiles(const Workspace& workspace, int count) {
  for (int i = 0; i < count; ++i) {
    workspace.Write(fmt::format("in/{:05}", i), fmt::format("all w{}\n", i));
  }
}

size_t HeapBytes() { return mallinfo2().uordblks + mallinfo2().hblkhd; }

TEST(ManyFiles, TheCatalogKeepsThemInAFewHundredBytesEach) {
  constexpr int kFiles = 3000;
  Workspace workspace;
  workspace.options.limits.files_at_once = 700;
  WriteFiles(workspace, kFiles);
  EXPECT_EQ(workspace.Run().keys_total, kFiles + 1);
  EXPECT_THAT(workspace.Output(), testing::StartsWith("all\t3000\nw0\t1\n"));

  const std::shared_ptr<const View> view = View::Open(workspace.Load());
  auto catalog = std::make_unique<Catalog>(view->snapshot());
  EXPECT_FALSE(catalog->segments().Find(0, {}));
  const size_t with_catalog = HeapBytes();
  catalog.reset();
  EXPECT_LE(with_catalog, HeapBytes() + kFiles * Limits::BytesForFiles(1, 5) / 2);

  std::filesystem::remove_all(workspace / "in");
  workspace.Write("in/last", "all\n");
  EXPECT_EQ(workspace.Run().files.removed, kFiles);
  EXPECT_EQ(workspace.Output(), "all\t1\n");
}

TEST(ManyFiles, MoreThanFitAreRefusedAndTheResultStays) {
  Workspace workspace;
  const auto is_refused =
      ThrowsMessage<Error>(AllOf(HasSubstr("too many files for --memory"), HasSubstr("raise it")));
  const auto run = [&] { workspace.Run(); };
  workspace.options.limits.most_file_bytes = Limits::BytesForFiles(10, 100);
  WriteFiles(workspace, 10);
  workspace.Run();
  const std::string result = workspace.Output();

  WriteFiles(workspace, 12);
  EXPECT_THAT(run, is_refused);
  EXPECT_EQ(workspace.Output(), result);

  const Limits small = std::exchange(workspace.options.limits, Limits::For());
  EXPECT_EQ(workspace.Run().files.added, 2);
  workspace.options.limits = small;
  EXPECT_THAT(run, is_refused);
}

TEST(ManyFiles, TakeTheirMemoryFromTheThreads) {
  Limits limits = Limits::For(256 * kMiB, 8);
  limits.SetAsideForFiles(160 * kMiB);
  limits.SetAsideForFiles(160 * kMiB);
  const Limits rest = Limits::For(96 * kMiB, 8);
  EXPECT_EQ(limits.threads, rest.threads);
  EXPECT_LE(limits.collector_bytes, rest.collector_bytes);
  EXPECT_EQ(limits.sort_bytes, rest.sort_bytes);
}

TEST(ManyFiles, LeaveLessForADaemonsOtherJobs) {
  Budget budget(256 * kMiB, 2);
  const Monitor monitor;
  const Budget::Files other(budget);
  const auto limits_of_other = [&] {
    return other.Within(Budget::Share(budget, Budget::Work::kLong, monitor).limits());
  };
  const Limits alone = limits_of_other();
  Budget::Files files(budget);
  files.Set(100 * kMiB);
  EXPECT_EQ(limits_of_other().memory, alone.memory - 50 * kMiB);
  EXPECT_EQ(limits_of_other().most_file_bytes, alone.most_file_bytes - 100 * kMiB);
}

TEST(ManyFiles, ASecondLookReadsNoneAgain) {
  Workspace workspace(
      "input: in\nmapper: {type: fields, key: 1, value: 2}\nreducer: sum\non_bad_record: skip\n");
  workspace.options.limits.files_at_once = 2;
  workspace.options.intake.grace = std::chrono::milliseconds(300);
  for (const char* name : {"a", "b", "d", "e"}) {
    workspace.Write(std::string("in/") + name, fmt::format("{} 1\n", name));
  }
  workspace.Write("in/c", "c 1\nc");
  const UpdateReport report = workspace.Run();
  EXPECT_EQ(report.bytes_read, 21);
  EXPECT_EQ(report.files.added, 5);
  EXPECT_EQ(workspace.Output(), "a\t1\nb\t1\nc\t1\nd\t1\ne\t1\n");
}

TEST(ManyFiles, StayHeldThroughASecondLookThatRemembersOnlySome) {
  Workspace workspace("input: in\nmapper: {type: fields, key: 1, value: 2}\nreducer: sum\n");
  workspace.options.limits.files_at_once = 2;
  workspace.options.intake.grace = std::chrono::milliseconds(300);
  WriteFiles(workspace, 9);
  workspace.Write("in/good", "a 1\n");
  workspace.Write("in/open", "b 1\nb");
  const UpdateReport report = workspace.Run();
  EXPECT_THAT(report.held, AllOf(testing::SizeIs(10), testing::Each(HasSubstr("in/"))));
  EXPECT_EQ(workspace.Output(), "a\t1\n");
}

TEST(FewFiles, AreCutSoThatEveryThreadHasAPart) {
  Workspace workspace;
  workspace.options.limits = Limits::For(Limits::kDefaultMemory, 2);
  const auto segments_after_adding = [&](const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      std::string text;
      for (int i = 0; text.size() < kMiB; ++i) text += fmt::format("{}{}\n", name, i % 1000);
      workspace.Write("in/" + name, text + name + " end\n");
    }
    workspace.Run();
    const Catalog catalog(View::Open(workspace.Load())->snapshot());
    return catalog.files().back().Unpack().segments.size();
  };
  EXPECT_EQ(segments_after_adding({"a"}), 2);
  EXPECT_EQ(segments_after_adding({"b", "c"}), 1);
}

}  // namespace
}  // namespace refold
