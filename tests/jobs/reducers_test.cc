// Each reducer through the engine, with limits so small that groups span many pieces.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/workspace.h"

namespace refold {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string CsvJob(const std::string& mapper, const std::string& reducer) {
  return fmt::format(
      "input: {{path: in, format: csv}}\nmapper: {{type: fields, {}}}\nreducer: {}\n"
      "output: {{format: csv, header: false}}\n",
      mapper, reducer);
}

std::string Aggregating(const std::string& columns) {
  return CsvJob("key: k", "{type: aggregate, columns: " + columns + "}");
}

std::string ResultOf(const Workspace& workspace) {
  EXPECT_THAT(workspace.Run().held, testing::IsEmpty());
  return workspace.Output();
}

TEST(ReducersTest, GiveTheirRowsAlsoAfterAFileIsTakenAway) {
  struct Case {
    std::string reducer;
    std::string with_both;
    std::string with_first;
  };
  const std::vector<Case> cases = {
      {"count", ",1\na,4\nn,1\n", "a,2\nn,1\n"},
      {"sum", ",7\na,9.3\nn,\n", "a,0.3\nn,\n"},
      {"average", ",7.0\na,2.325\nn,\n", "a,0.15\nn,\n"},
      {"min", ",7\na,-1\nn,\n", "a,0.1\nn,\n"},
      {"max", ",7\na,10\nn,\n", "a,0.2\nn,\n"},
      {"concat", ",007\na,\"0.2,0.10,10,-1\"\nn,\n", "a,\"0.2,0.10\"\nn,\n"},
      {"{type: concat, separator: ' ', terminator: ;}", ",007;\na,0.2; 0.10; 10; -1;\nn,\n",
       "a,0.2; 0.10;\nn,\n"},
      {"{type: rank, order: descending}", "1,n\n2,a\n3,a\n4,a\n5,a\n6,\n", "1,n\n2,a\n3,a\n"},
      {"{type: aggregate, columns: [count(v), sum(v), avg(v), min(v), max(v), count_distinct(v)]}",
       ",1,7,7.0,7,7,1\na,4,9.3,2.325,-1,10,4\nn,0,,,,,0\n", "a,2,0.3,0.15,0.1,0.2,2\nn,0,,,,,0\n"},
      {"{type: aggregate, columns: [min(v), p0(v), p50(v), median(v), p75.1(v), p100(v), max(v)]}",
       ",7,7,7,7,7,7,7\na,-1,-1,0.1,0.15,10,10,10\nn,,,,,,,\n",
       "a,0.1,0.1,0.1,0.15,0.2,0.2,0.2\nn,,,,,,,\n"},
      {"{type: aggregate, columns: [{of: share, where: {v: {gt: 0.1}}}, {of: sum(v), where: {v: "
       "{lt: 1}}}, count_distinct($file)]}",
       ",1.0,,1\na,0.5,-0.7,2\nn,0.0,,1\n", "a,0.5,0.3,1\nn,0.0,,1\n"},
  };
  for (const Case& each : cases) {
    SCOPED_TRACE(each.reducer);
    Workspace workspace(CsvJob("key: k, value: v", each.reducer));
    workspace.options.limits = TinyLimits();
    workspace.Write("in/1.csv", "k,v\na,0.2\nn,\na,0.10\n");
    workspace.Write("in/2.csv", "v,k\n10,a\n007,\n-1,a\n");
    EXPECT_EQ(ResultOf(workspace), each.with_both);
    workspace.Remove("in/2.csv");
    EXPECT_EQ(ResultOf(workspace), each.with_first);
  }
}

TEST(ReducersTest, SumsStayExactWhenTheyOutgrowAWord) {
  Workspace workspace(CsvJob("key: k, value: v", "sum"));
  std::string rows = "k,v\nfine,0.1234567890123\nfine,1\nshifted,9000000000000000000\n";
  for (int i = 0; i < 2000; ++i) rows += "many,9999999999999999\n";
  workspace.Write("in/1.csv", rows + "shifted,0.5\nmany,-0.25\nnone,2.50\nnone,-2.5\n");
  EXPECT_EQ(ResultOf(workspace),
            "fine,1.1234567890123\nmany,19999999999999997999.75\nnone,0\n"
            "shifted,9000000000000000000.5\n");
}

TEST(ReducersTest, TallySortsTextAsTextAndNumbersAsNumbers) {
  const Workspace workspace(CsvJob("key: k, value: v", "tally"));
  workspace.Write("in/1.csv", "k,v\na,9\na,10\na,09\na,9\nn,\n");
  EXPECT_EQ(ResultOf(workspace), "a,09:1;10:1;9:2\nn,\n");
  workspace.Write("job.yaml",
                  CsvJob("key: k, value: {field: v, as: number}", "{type: tally, separator: ' '}"));
  EXPECT_EQ(ResultOf(workspace), "a,9:3 10:1\nn,\n");
}

TEST(ReducersTest, ConcatAndTallyWriteCellsOfAnyLength) {
  std::string input;
  std::string concat = "k\t";
  std::string tally = "k\t";
  for (int value = 100'000; value < 106'000; ++value) {
    input += fmt::format("k {}\n", value);
    concat += fmt::format("{},", value);
    tally += fmt::format("{}:1;", value);
  }
  concat.back() = tally.back() = '\n';
  const std::string job = "input: in\nmapper: {type: fields, key: 1, value: 2}\nreducer: ";
  const Workspace workspace(job + "concat");
  workspace.Write("in/a", input);
  EXPECT_EQ(ResultOf(workspace), concat);
  workspace.Write("job.yaml", job + "tally");
  EXPECT_EQ(ResultOf(workspace), tally);
}

TEST(AggregateTest, MinAndMaxOrderTimesByTheirInstant) {
  const Workspace workspace(Aggregating("[min(v), max(v), {of: min(v), as: text}]"));
  workspace.Write(
      "in/1.csv",
      "k,v\na,2024-03-01T01:00:00+05:00\na,2024-02-29 23:00:00\na,2024-02-29T23:00:00.5\n"
      "b,2024/10/1\nb,2024/9/1\n");
  EXPECT_EQ(ResultOf(workspace),
            "a,2024-03-01T01:00:00+05:00,2024-02-29T23:00:00.5,2024-02-29 23:00:00\n"
            "b,2024/9/1,2024/10/1,2024/10/1\n");
}

TEST(AggregateTest, TextAmongNumbersIsABadRecord) {
  for (const std::string column : {"max(v)", "sum(v)", "p95(v)"}) {
    const Workspace workspace(Aggregating("[" + column + "]"));
    workspace.Write("in/1.csv", "k,v\na,1\na,NA\n");
    EXPECT_THAT(workspace.Run().held,
                ElementsAre(testing::AllOf(HasSubstr("1.csv:3"), HasSubstr("input.null_values"))))
        << column;
  }
}

TEST(AggregateTest, ReadsDecimalCommasAndKeepsTheLongestNumbersExact) {
  const std::string nines(38, '9');
  const Workspace workspace(Aggregating("[sum(v), min(v), median(v)]"));
  workspace.Write("in/1.csv", "k;v\na;1,5\na;2,25\n");
  workspace.Write("in/2.csv", "k,v\nb," + nines + "\nb," + nines + "\n");
  EXPECT_EQ(ResultOf(workspace),
            fmt::format("a,3.75,1.5,1.875\nb,1{}8,{},{}\n", nines.substr(1), nines, nines));
}

std::string Joining(const std::string& options) {
  return "input:\n- {path: in/l.csv, format: csv, mapper: {type: fields, key: k, value: v}}\n"
         "- {path: in/r.csv, format: csv, mapper: {type: fields, key: k, value: v}}\n"
         "reducer: {type: join, " +
         options + "}\noutput: {format: csv}\n";
}

TEST(JoinTest, PairsInInputOrderAndNeverMatchesNull) {
  const std::string header = "k,left.v,right.v\n";
  const std::string pairs = "b,2,y\nb,2,x\nb,1,y\nb,1,x\n";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"how: inner", header + pairs},
      {"how: left", header + ",4,\na,3,\n" + pairs},
      {"how: full", header + ",4,\n,,w\na,3,\n" + pairs + "c,,z\n"},
      {"columns: [right.v, {name: id, of: right.k}]", "v,id\ny,b\nx,b\ny,b\nx,b\n"},
  };
  for (const auto& [options, rows] : cases) {
    Workspace workspace(Joining(options));
    workspace.options.limits = TinyLimits();
    workspace.Write("in/l.csv", "k,v\nb,2\na,3\n,4\nb,1\n");
    workspace.Write("in/r.csv", "k,v\nb,y\n,w\nc,z\nb,x\n");
    EXPECT_EQ(ResultOf(workspace), rows) << options;
  }
}

TEST(JoinTest, ReadsALargeRightSideAgainForEachLeftRecord) {
  std::string right = "k,v\n";
  std::array<std::string, 2> rows;
  for (int i = 0; i < 300; ++i) {
    const std::string value = std::to_string(i) + std::string(4000, 'x');
    right += fmt::format("a,{}\n", value);
    for (size_t left = 0; left < rows.size(); ++left) {
      rows[left] += fmt::format("a,{},{}\n", left, value);
    }
  }
  const Workspace workspace(Joining("how: inner"));
  workspace.Write("in/l.csv", "k,v\na,0\na,1\n");
  workspace.Write("in/r.csv", right);
  EXPECT_TRUE(ResultOf(workspace) == "k,left.v,right.v\n" + rows[0] + rows[1]);
}

std::string Dwelling(const std::string& reducer) {
  return "input: in\nmapper: {type: cell_events, timepoints: 09-24, date: 2012-09-12}\nreducer: " +
         reducer;
}

std::string Event(std::string_view imsi, std::string_view cell, std::string_view clock) {
  return fmt::format("{}\timei\t{}\t2012-09-12 {}\n", imsi, cell, clock);
}

TEST(DwellTimeTest, GivesEachGapToTheEarlierCell) {
  const Workspace workspace(Dwelling("dwell_time"));
  workspace.Write("in/NET-1", Event("u", "lost", "08:00:00") + Event("u", "b", "07:00:00") +
                                  Event("u", "off", "05:59:59") + Event("x|y", "a", "08:30:00"));
  workspace.Write("in/NET-2", Event("u", "a", "08:00:00") + Event("u", "b", "08:59:30") +
                                  Event("u", "a", "09:00:00"));
  EXPECT_EQ(workspace.Run().counters.at("USERSKIP"), 1);
  EXPECT_EQ(workspace.Output(), "u|a|00-09|59.5\nu|b|00-09|60.5\n");
  for (const std::string max_gap : {"900", "15h"}) {
    workspace.Write("job.yaml", Dwelling("{type: dwell_time, max_gap: " + max_gap + "}"));
    EXPECT_EQ(ResultOf(workspace),
              "u|a|00-09|59.5\nu|b|00-09|60.5\nu|off|00-09|60.016666666666666\nu|a|09-24|900.0\n");
  }
}

TEST(DwellTimeTest, AHugeGroupKeepsTheLastEventOfEachSecond) {
  std::string events = Event("u", "kept", "08:00:00") + Event("u", "lost", "08:40:00");
  const std::string repeated = Event("u", "lost", "08:10:00");
  for (int i = 0; i < 270'000; ++i) events += repeated;
  const Workspace workspace(Dwelling("dwell_time"));
  workspace.Write("in/NET", events + Event("u", "b", "08:10:00") + Event("u", "c", "08:40:00"));
  EXPECT_EQ(ResultOf(workspace), "u|b|00-09|30.0\nu|c|00-09|20.0\nu|kept|00-09|10.0\n");
}

}  // namespace
}  // namespace refold
