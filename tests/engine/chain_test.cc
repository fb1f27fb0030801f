#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/workspace.h"

namespace refold {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kSums =
    "input: in\nmapper: {type: fields, key: 1, value: 2}\nreducer: sum\n";

// How many of the keys of sums.yaml have each sum. At first 2,000 keys have the sum 1.
class Chain : public testing::Test, protected Workspace {
 protected:
  Chain()
      : Workspace(
            "input: {job: sums.yaml}\nmapper: {type: fields, key: sum}\nreducer: count\n"
            "output: out.tsv\n") {
    Write("sums.yaml", kSums);
    std::string text;
    for (int i = 0; i < 2000; ++i) text += fmt::format("k{:04} 1\n", i);
    Write("in/a", text);
  }

  UpdateReport Update(std::string_view spec = "job.yaml") const { return Workspace::Run(spec); }
};

TEST_F(Chain, MapsOnlyTheRowsNearAChange) {
  EXPECT_EQ(Update().records_mapped, 2000);
  Write("in/b", "k0700 4\n");
  UpdateReport report = Update();
  EXPECT_LE(report.records_mapped, 6);
  EXPECT_EQ(report.keys_reduced, 2);
  EXPECT_EQ(Read("out.tsv"), "1\t1999\n5\t1\n");

  Write("in/c", "k0100 3\nk0100 -3\n");
  report = Update();
  EXPECT_EQ(report.bytes_read, 0);
  EXPECT_FALSE(report.is_new_generation);

  Remove("in/a");
  Update();
  EXPECT_EQ(Read("out.tsv"), "0\t1\n4\t1\n");
}

TEST_F(Chain, RangesOfLargeKeysAreShorter) {
  Write("sums.yaml", "input: in\nmapper: {type: fields, key: 1, value: 2}\nreducer: concat\n");
  Write("job.yaml", "input: {job: sums.yaml}\nmapper: {type: fields, key: 1}\nreducer: count\n");
  for (int i = 0; i < 20; ++i) Append("in/b", fmt::format("m{:02} {:x<40000}\n", i, ""));
  Update();
  Write("in/c", "m10 y\n");
  EXPECT_EQ(Update().records_mapped, 1);
}

// Packed, such rows look like UTF-16.
TEST_F(Chain, ReadsRowsOfEmptyCells) {
  Write("sums.yaml",
        "input: {path: in, format: csv, header: false, null_values: [NA]}\n"
        "mapper: {type: fields, key: [1, 2, 3, 4]}\nreducer: distinct\n");
  Write("job.yaml", "input: {job: sums.yaml}\nmapper: {type: fields, key: 4}\nreducer: count\n");
  Write("in/a", ",,,x\n,,y,x\n");
  EXPECT_THAT(Update().held, testing::IsEmpty());
  EXPECT_EQ(Output(), "x\t2\n");
}

TEST_F(Chain, AnUpstreamRebuildCostsOnlyTheRowsThatDiffer) {
  Write("in/b", "k0700 4\n");
  Update();
  Write("sums.yaml", std::string(kSums) + "on_bad_record: skip\n");
  Write("in/b", "k0700 6\nbad\n");
  const UpdateReport report = Update();
  EXPECT_EQ(report.rebuilt_because, "");
  EXPECT_LE(report.records_mapped, 6);
  EXPECT_EQ(Read("out.tsv"), "1\t1999\n7\t1\n");
}

TEST_F(Chain, CatchesUpAfterTheFeedHasExpired) {
  options.limits.feed.generations = 2;
  Update();
  for (int i = 0; i < 6; ++i) {
    Append("in/b", fmt::format("k{:04} 1\n", i * 300));
    Update("sums.yaml");
  }
  const UpdateReport report = Update();
  EXPECT_GT(report.bytes_read, 10 * report.bytes_mapped);
  EXPECT_EQ(Read("out.tsv"), "1\t1994\n2\t6\n");
}

// The new state reaches the same generation, with other rows.
TEST_F(Chain, NoticesThatTheUpstreamStateWasDeleted) {
  Update();
  std::filesystem::remove_all(path() / ".refold/sums");
  Write("in/b", "a 2\nk1999 1\n");
  Update();
  EXPECT_EQ(Read("out.tsv"), "1\t1999\n2\t2\n");
}

// So does a copy that was put back, and it has the same identity.
TEST_F(Chain, NoticesThatTheUpstreamStateWasRestored) {
  Update();
  std::filesystem::copy(path() / ".refold/sums", path() / "copy",
                        std::filesystem::copy_options::recursive);
  Write("in/b", "k0001 1\n");
  Update();
  std::filesystem::remove_all(path() / ".refold/sums");
  Rename("copy", ".refold/sums");
  Write("in/b", "k0001 2\n");
  Update();
  EXPECT_EQ(Read("out.tsv"), "1\t1999\n3\t1\n");
}

TEST_F(Chain, AHeldRangeThatHasGrownKeepsItsRowsOnce) {
  Write("sums.yaml", "input: in\nmapper: {type: fields, key: 1, value: 2}\nreducer: concat\n");
  Write("job.yaml",
        "input: {job: sums.yaml}\nmapper: {type: fields, key: 1, value: 2}\nreducer: sum\n");
  Update();
  const std::string before = Output();
  for (const char* bad : {"k0000a x\n", "k0000z x\n"}) {
    Write("in/b", std::string(bad) + "k0000b 0\nk0000c 0\nk0000d 0\nk0000e 0\nk0000f 0\n");
    for (int run = 0; run < 2; ++run) {
      EXPECT_THAT(Update().held, ElementsAre(HasSubstr("not a number")));
      EXPECT_TRUE(Output() == before) << bad;
    }
  }
  Write("in/b", "k0000b 5\n");
  EXPECT_EQ(Update().keys_total, 2001);
}

TEST_F(Chain, ReadsTextWithTheDecimalMarkOfItsUpstream) {
  const auto upstream_with = [&](std::string_view keys) {
    Write("sums.yaml",
          fmt::format(
              "input: {{path: in, {}}}\nmapper: {{type: fields, key: [1, 2]}}\nreducer: distinct\n",
              keys));
  };
  const auto reader_with = [&](std::string_view keys) {
    Write("job.yaml", fmt::format("input: {{job: sums.yaml, {}}}\nmapper: {{type: fields, key: 1, "
                                  "value: 2}}\nreducer: sum\n",
                                  keys));
  };
  upstream_with("decimal: ','");
  reader_with("");
  Write("in/a", "a 1.234\n");
  EXPECT_THAT(Update().held, ElementsAre(HasSubstr("thousands separator")));
  Write("in/a", "a 1,5\n");
  Update();
  EXPECT_EQ(Output(), "a\t1.5\n");

  upstream_with("");
  EXPECT_THAT(Update().held, ElementsAre(HasSubstr("set input.decimal")));
  reader_with("decimal: ',', null_values: [NA]");
  Append("in/a", "a NA\na 2,25\n");
  Update();
  EXPECT_EQ(Output(), "a\t3.75\n");
}

TEST_F(Chain, ReadsEitherMarkWhileItsUpstreamHasFilesWithSemicolons) {
  Write("sums.yaml",
        "input: {path: in, format: csv}\nmapper: {type: fields, key: [k, v]}\nreducer: distinct\n");
  Write("job.yaml",
        "input: {job: sums.yaml}\nmapper: {type: fields, key: k, value: v}\nreducer: sum\n");
  Write("in/a", "k;v\na;1,5\n");
  Update();
  EXPECT_EQ(Output(), "a\t1.5\n");
  Write("in/a", "k;v\na;1.234\n");
  EXPECT_THAT(Update().held, ElementsAre(HasSubstr("thousands separator")));
  // The upstream's rows stay the same.
  Write("in/a", "k,v\na,1.234\n");
  EXPECT_THAT(Update().held, ElementsAre());
  EXPECT_EQ(Output(), "a\t1.234\n");
  Write("in/a", "k;v\na;1.234\n");
  EXPECT_THAT(Update().held, ElementsAre(HasSubstr("thousands separator")));
}

TEST_F(Chain, IsIncompleteWhileItsUpstreamIs) {
  Update();
  Write("in/b", "x oops\n");
  Write("in/c", "y 2\n");
  EXPECT_THAT(Update().held, ElementsAre(HasSubstr("job sums: this input is incomplete")));
  EXPECT_EQ(Read("out.tsv"), "1\t2000\n");
  EXPECT_THAT(Refold({"scan", "job.yaml"}).err, HasSubstr("incomplete"));
  EXPECT_EQ(Refold({"run", "job.yaml"}).status, 1);
  EXPECT_EQ(Refold({"check", "job.yaml"}).status, 1);

  Remove("in/b");
  EXPECT_EQ(Refold({"run", "job.yaml"}).status, 0);
  EXPECT_EQ(Read("out.tsv"), "1\t2000\n2\t1\n");
}

TEST_F(Chain, AFailedUpstreamStopsOnlyItsReaders) {
  Write("other.yaml", "input: sums.yaml\nmapper: lines\nreducer: count\noutput: other.tsv\n");
  Rename("in", "away");
  const Outcome outcome = Refold({"run", "job.yaml", "other.yaml"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("job was left as it is, since its input sums failed"));
  EXPECT_FALSE(Exists("out.tsv"));
  EXPECT_TRUE(Exists("other.tsv"));
}

TEST_F(Chain, DryRunAndCheckLookThroughItAndWriteNothing) {
  const std::string upstream_rows = "job sums: the rows that its update changes\n";
  EXPECT_EQ(Refold({"run", "job.yaml", "--dry-run"}).out, "in/a: new\n" + upstream_rows);
  const Outcome early = Refold({"check", "job.yaml"});
  EXPECT_EQ(early.status, 0);
  EXPECT_THAT(early.err, HasSubstr("sums has no results yet"));
  EXPECT_FALSE(Exists(".refold"));

  Update();
  EXPECT_EQ(Refold({"check", "job.yaml", "--limit", "1"}).out,
            "job sums:1: \"k0000\\t1\"\n    key \"1\"\n");
  EXPECT_EQ(Refold({"run", "job.yaml", "--dry-run"}).out,
            "sums: nothing to map\njob: nothing to map\n");
  Append("in/a", "k0001 1\n");
  EXPECT_EQ(Refold({"run", "job.yaml", "--dry-run"}).out, "in/a: grew\n" + upstream_rows);
  Update("sums.yaml");
  EXPECT_EQ(Refold({"run", "job.yaml", "--dry-run"}).out, "sums: nothing to map\njob sums: grew\n");
}

TEST_F(Chain, NeverOverwritesAnInputOfItsUpstream) {
  const std::string before = Read("in/a");
  for (const char* command : {"run", "scan"}) {
    const Outcome outcome = Refold({command, "job.yaml", "--output", "in/a"});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("in/a is one of the inputs of sums"));
  }
  EXPECT_EQ(Read("in/a"), before);
}

TEST_F(Chain, ADiamondUpdatesItsTopOnce) {
  Write("last.yaml",
        "input: {job: sums.yaml}\nmapper: {type: fields, key: sum, value: key, where: "
        "{key: {ge: k1999}}}\nreducer: concat\n");
  Write("both.yaml", R"(
input:
- {job: job.yaml, mapper: {type: fields, key: 1, value: count}}
- {job: last.yaml, mapper: {type: fields, key: 1, value: 2}}
reducer: join
output: both.tsv)");
  Update("both.yaml");
  EXPECT_EQ(Read("both.tsv"), "1\t2000\tk1999\n");

  Write("in/b", "z 2\nk0001 1\n");
  const Outcome outcome = Refold({"run", "both.yaml", "sums.yaml", "--json"});
  EXPECT_EQ(Read("both.tsv"), "1\t1999\tk1999\n2\t2\tz\n");
  EXPECT_THAT(outcome.out,
              testing::StartsWith(R"({"job":"sums","generation":2,"files":{"added":1,)"));
  EXPECT_EQ(std::ranges::count(outcome.out, '\n'), 2);
  EXPECT_THAT(outcome.err, Not(HasSubstr("sums:")));
}

}  // namespace
}  // namespace refold
