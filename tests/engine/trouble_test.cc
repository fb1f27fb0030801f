#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <thread>

#include "runner/engine/plan.h"
#include "tests/support/archives.h"
#include "tests/support/workspace.h"

namespace refold {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

constexpr std::string_view kSum =
    "input: in\nmapper: {type: fields, key: 1, value: 2}\nreducer: sum\noutput: out.tsv\n";

TEST(HeldFile, KeepsItsLastGoodContributionOnceWhileOthersCommit) {
  Workspace workspace(kSum);
  workspace.options.limits = TinyLimits();
  std::string good;
  for (int i = 0; i < 300; ++i) good += "a 0.01\r\n";
  workspace.Write("in/a", good);
  workspace.Run();

  workspace.Append("in/a", "a 5\n\na five\na 1\n");
  workspace.Write("in/b", "b 2\n");
  UpdateReport report = workspace.Run();
  EXPECT_THAT(report.held, ElementsAre(HasSubstr("in/a:303: \"five\" is not a number")));
  EXPECT_EQ(report.files.held, 1);
  EXPECT_EQ(report.files.added, 1);
  EXPECT_EQ(report.files.unchanged, 0);
  EXPECT_EQ(workspace.Output(), "a\t3\nb\t2\n");
  EXPECT_EQ(workspace.Read("out.tsv"), "a\t3\n");

  workspace.Rename("in/a", "in/a.1");
  workspace.Write("in/a", "a 10\n");
  EXPECT_THAT(workspace.Run().held, ElementsAre(HasSubstr("in/a.1:303:")));
  EXPECT_EQ(workspace.Output(), "a\t13\nb\t2\n");

  workspace.Write("in/a.1", good + "a 5\n");
  EXPECT_THAT(workspace.Run().held, IsEmpty());
  EXPECT_EQ(workspace.Read("out.tsv"), "a\t18\nb\t2\n");
}

TEST(HeldFile, ABrokenArchiveCountsWhollyOrNotAtAll) {
  const Workspace workspace;
  workspace.Write("in/app.log", "one\n");
  workspace.Run();
  const std::string archive = Gzip("one\ntwo\n");
  workspace.Write("in/app.log.gz", archive.substr(0, archive.size() - 3));
  workspace.Remove("in/app.log");
  EXPECT_THAT(workspace.Run().held, ElementsAre(HasSubstr("app.log.gz")));
  EXPECT_EQ(workspace.Output(), "one\t1\n");
  workspace.Write("in/app.log.gz", archive);
  workspace.Run();
  EXPECT_EQ(workspace.Output(), "one\t1\ntwo\t1\n");
}

TEST(HeldFile, AHugeRecordIsReadAloneIfItFitsTheMemoryAndNeverSkipped) {
  Workspace workspace(
      "input: in\nmapper: {type: fields, key: 1, value: 2}\nreducer: concat\n"
      "on_bad_record: skip\n");
  workspace.options.limits = Limits::For(uint64_t{128} << 20, 3);
  const std::string fitting(workspace.options.limits.SharedRecordBytes() + 100, 'f');
  workspace.Write("in/1", "a 1\n");
  workspace.Write("in/2", "a 2\na " + fitting + "\nb 3\n");
  EXPECT_THAT(workspace.Run().held, testing::IsEmpty());
  EXPECT_TRUE(workspace.Output() == "a\t1,2," + fitting + "\nb\t3\n");

  const std::string huge(size_t{8} << 20, 'h');
  workspace.Write("in/3", "b 4\nc " + huge + "\n");
  workspace.Write("in/4", "b 5\nd 6 " + huge + huge + huge + huge + "\n");
  EXPECT_THAT(workspace.Run().held,
              testing::ElementsAre(HasSubstr("3:2: a value of 8.0 MiB is too large for --memory"),
                                   HasSubstr("4:2: a record is longer than the 29")));
  workspace.options.limits = Limits::For();
  EXPECT_THAT(workspace.Run().held, testing::IsEmpty());
  EXPECT_TRUE(workspace.Output() == "a\t1,2," + fitting + "\nb\t3,4,5\nc\t" + huge + "\nd\t6\n");
}

TEST(BrokenEnd, IsPendingWhileTheFileMayGrow) {
  Workspace workspace(kSum);
  workspace.options.intake = {.grace = 1h, .wait_out_grace = false};
  workspace.Write("in/a", "a 1\nb");
  const UpdateReport report = workspace.Run();
  EXPECT_THAT(report.pending, ElementsAre(HasSubstr("in/a:2:")));
  EXPECT_THAT(report.held, IsEmpty());
  EXPECT_EQ(workspace.Read("out.tsv"), "a\t1\n");

  workspace.Append("in/a", " 2");
  EXPECT_THAT(workspace.Run().pending, IsEmpty());
  EXPECT_EQ(workspace.Output(), "a\t1\nb\t2\n");
  workspace.Append("in/a", "5\n");
  workspace.Run();
  EXPECT_EQ(workspace.Output(), "a\t1\nb\t25\n");
}

TEST(BrokenEnd, AOneShotWaitsForItOnce) {
  Workspace workspace(kSum);
  workspace.options.intake.grace = 1s;
  workspace.Write("in/a", "a 1\nb");
  {
    const std::jthread writer([&] {
      std::this_thread::sleep_for(200ms);
      workspace.Append("in/a", " 2\n");
    });
    EXPECT_EQ(workspace.Run().generation, 1);
  }
  EXPECT_EQ(workspace.Output(), "a\t1\nb\t2\n");
  workspace.Append("in/a", "c");
  EXPECT_THAT(workspace.Run().held, ElementsAre(HasSubstr("in/a:3:")));
}

TEST(SkippedRecords, AreCountedForTodaysFiles) {
  const Workspace workspace(std::string(kSum) + "on_bad_record: skip\n");
  workspace.Write("in/a", "a 1\nshort\na x\n");
  workspace.Write("in/b", "a 1\nshort\na x\n");
  UpdateReport report = workspace.Run();
  EXPECT_EQ(report.counters, (Counters{{"LINESKIP", 2}}));
  EXPECT_EQ(report.skipped_records, 4);
  EXPECT_THAT(report.notices, ElementsAre(HasSubstr("in/a:2:")));
  EXPECT_EQ(workspace.Output(), "a\t2\n");
  workspace.Write("in/a", "");
  workspace.Remove("in/b");
  EXPECT_THAT(workspace.Run().counters, IsEmpty());
}

TEST(SkippedRecords, TakeBackTheirEarlierEmits) {
  const Workspace workspace(std::string(Workspace::kWordCount) + "on_bad_record: skip\n");
  workspace.Write("in/a", "kept\nlost " + std::string(kMaxKeyBytes + 1, 'x') + "\n");
  EXPECT_EQ(workspace.Run().skipped_records, 1);
  EXPECT_EQ(workspace.Output(), "kept\t1\n");
}

TEST(MissingRoot, HoldsTheJob) {
  const Workspace workspace;
  workspace.Write("in/a", "one\n");
  workspace.Run();
  workspace.Rename("in", "away");
  EXPECT_THAT([&] { workspace.Run(); }, ThrowsMessage<Error>(HasSubstr("is missing")));
  EXPECT_EQ(workspace.Output(), "one\t1\n");
}

// Real files, in folders that are said never to stand still.
class RestlessSource final : public Source {
 public:
  explicit RestlessSource(const Job& job) : files_(std::move(OpenSources(job).front())) {}

  Listing List(const Catalog& catalog, InputMark& mark) override {
    Listing listing = files_->List(catalog, mark);
    listing.settled = false;
    return listing;
  }
  std::optional<FileStat> Stat(const std::string& path) const override {
    return files_->Stat(path);
  }
  std::unique_ptr<OpenedFile> Open(const std::string& path) const override {
    return files_->Open(path);
  }
  SourceFile Describe(const std::string& path) const override { return files_->Describe(path); }

 private:
  std::unique_ptr<Source> files_;
};

TEST(UnsettledListing, DeletesAFileOnlyOnceItIsMissedAgainOrFoundElsewhere) {
  const Workspace workspace;
  workspace.Write("in/missed", "one\n");
  workspace.Write("in/renamed", "two\n");
  workspace.Run();
  workspace.Remove("in/missed");
  workspace.Rename("in/renamed", "in/z");
  const std::shared_ptr<const View> view = View::Open(workspace.Load());
  const Catalog catalog(view->snapshot());
  Sources sources;
  sources.push_back(std::make_unique<RestlessSource>(view->job()));

  const Plan first = PlanUpdate(sources, catalog, catalog.head().inputs, std::nullopt);
  EXPECT_THAT(first.removed, ElementsAre(catalog.FindFile({0, "renamed"})));
  const Plan second = PlanUpdate(sources, catalog, first.inputs, std::nullopt, first.missed);
  EXPECT_EQ(second.removed.size(), 2);
  EXPECT_THAT(second.missed, IsEmpty());
}

TEST(ChangedSpec, RebuildsAndLeavesTheOldResultReadableUntilThen) {
  const Workspace workspace;
  workspace.Write("in/a", "b 2\nb 3\n");
  workspace.Run();
  workspace.Write("job.yaml", kSum);
  EXPECT_EQ(workspace.Output(), "2\t1\n3\t1\nb\t2\n");
  EXPECT_THAT(View::Open(workspace.Load())->Warnings(), ElementsAre(HasSubstr("refold run")));
  const UpdateReport report = workspace.Run();
  EXPECT_THAT(report.rebuilt_because, HasSubstr("mapper"));
  EXPECT_EQ(report.generation, 2);
  EXPECT_EQ(workspace.Read("out.tsv"), "b\t5\n");
  EXPECT_FALSE(workspace.Exists(".refold/job/db-1"));
}

TEST(OutputFile, IsWrittenAgainOnlyIfItDiffers) {
  const Workspace workspace;
  workspace.Write("in/a", "one\n");
  workspace.Run();
  const std::optional<FileStat> first = StatPath(workspace / "out.tsv");
  workspace.Rename("in/a", "in/b");
  workspace.Run();
  EXPECT_EQ(StatPath(workspace / "out.tsv"), first);
  workspace.Append("out.tsv", "altered");
  workspace.Run();
  EXPECT_EQ(workspace.Read("out.tsv"), "one\t1\n");
  workspace.Remove("out.tsv");
  workspace.Run();
  EXPECT_EQ(workspace.Read("out.tsv"), "one\t1\n");
}

TEST(OutputFile, NeverOverwritesAnInput) {
  const Workspace workspace("input: in\nmapper: words\nreducer: count\noutput: in/counts\n");
  workspace.Write("in/counts", "precious\n");
  EXPECT_THAT([&] { workspace.Run(); }, ThrowsMessage<Error>(HasSubstr("one of the inputs")));
  workspace.Rename("in/counts", "in/a");
  workspace.Run();
  workspace.Append("in/a", "more\n");
  workspace.Run();
  EXPECT_EQ(workspace.Read("in/counts"), "more\t1\nprecious\t1\n");
}

TEST(StateFolder, ReportsAFileWhoseKeysAreNotOnRecord) {
  const TempFolder folder;
  const auto is_damaged = testing::ThrowsMessage<Error>(HasSubstr("run --rebuild"));
  {
    Database database(folder.path() / "db", Database::Access::kCreate);
    Transaction ingested(database, 0);
    // The same range as RocksDB records for a file that it could not read.
    ingested.NewWriter(Family::kRuns).Put("", "lost");
    EXPECT_THAT([&] { ingested.Commit(); }, is_damaged);
  }
  EXPECT_THAT([&] { Database(folder.path() / "db", Database::Access::kRead); }, is_damaged);
}

TEST(StateFolder, LeavesStrangersAndNewerFormatsAlone) {
  const Workspace workspace;
  workspace.Write(".refold/job/notes.txt", "mine");
  EXPECT_THAT([&] { workspace.Run(); }, ThrowsMessage<Error>(HasSubstr("not refold's state")));
  workspace.Write(".refold/job/FORMAT", "refold state 999\n");
  EXPECT_THAT([&] { workspace.Run(); }, ThrowsMessage<Error>(HasSubstr("newer")));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(workspace / ".refold/job"), {}), 2);
}

}  // namespace
}  // namespace refold
