// How `output` shapes a result.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "refold/error.h"
#include "tests/support/workspace.h"

namespace refold {
namespace {

using testing::HasSubstr;

std::string JoinOfJson(const std::string& columns, const std::string& output) {
  const Workspace workspace(
      "input:\n"
      "- {path: in/l, format: jsonl, mapper: {type: fields, key: {field: id, as: number}, value: "
      "v}}\n"
      "- {path: in/r, format: jsonl, mapper: {type: fields, key: {field: id, as: number}, value: "
      "w}}\n"
      "reducer: {type: join, columns: " +
      columns + "}\noutput: " + output + "\n");
  for (const char* number : {"1e2", "0.555", "1e-05", "-2.5E+0"}) {
    workspace.Append("in/l", std::string(R"({"id":1.125,"v":)") + number + "}\n");
  }
  workspace.Write("in/r", R"({"id":1.125,"w":7.777})");
  workspace.Run();
  return workspace.Output();
}

TEST(Output, RoundsAndSortsNumbersWithAnExponent) {
  EXPECT_EQ(JoinOfJson("[v]", "{decimals: 2, sort_by: v}"), "-2.50\n0.00\n0.56\n100.00\n");
}

TEST(Output, RoundsAllButTheKeyWhereverItStands) {
  EXPECT_EQ(JoinOfJson("[w, id]", "{decimals: 1, limit: 1}"), "7.8\t1.125\n");
}

TEST(Output, FiltersSumsOfAnyLength) {
  const Workspace workspace(
      "input: in\nmapper: {type: fields, key: 1, value: 2}\nreducer: sum\n"
      "output: {where: {sum: {gt: 1000000}}, decimals: 0}\n");
  workspace.Write("in/a",
                  "a 1000000\na 5.551115123125783e-17\nb 1000000\nb -5.551115123125783e-17\n");
  workspace.Run();
  EXPECT_EQ(workspace.Output(), "a\t1000000\n");
}

TEST(Output, FiltersTextByTheDecimalMarkOfItsFiles) {
  const Workspace workspace(
      "input: {path: in, format: csv}\nmapper: {type: fields, key: [item, price]}\n"
      "reducer: distinct\noutput: {where: {price: {gt: 2}}}\n");
  workspace.Write("in/a", "item;price\ntea;2,5\nbun;1,5\n");
  workspace.Run();
  EXPECT_EQ(workspace.Output(), "tea\t2,5\n");

  for (const auto& [price, cause] : {std::pair("1.234", "thousands"), {"$3", "not a number"}}) {
    workspace.Write("in/b", std::string("item;price\ncake;") + price + "\n");
    workspace.Run();
    EXPECT_THAT([&] { workspace.Output(); },
                testing::ThrowsMessage<Error>(
                    testing::AllOf(HasSubstr("job.yaml:4"), HasSubstr("cake"), HasSubstr(cause))));
    EXPECT_THAT(workspace.Refold({"changes", "job.yaml", "--since", "1"}).out, HasSubstr(price));
  }
}

TEST(Output, FiltersNumbersThatItPrintedItselfAmongDecimalCommas) {
  const Workspace workspace(
      "input: {path: in, decimal: ','}\nmapper: {type: fields, key: 1, value: {field: 2, as: "
      "number}}\n"
      "reducer: concat\noutput: {where: {2: {gt: 1}}}\n");
  workspace.Write("in/a", "a 1,5\nb 0,5\n");
  workspace.Run();
  EXPECT_EQ(workspace.Output(), "a\t1.5\n");
}

TEST(Output, IsFilteredAgainWhenOnlyTheMarkChangesAndItsFailureStopsNoReader) {
  const Workspace workspace(
      "input: {path: in, format: csv}\nmapper: {type: fields, key: [k, v]}\nreducer: distinct\n"
      "output: {path: out.tsv, where: {v: {gt: 1}}}\n");
  workspace.Write(
      "keys.yaml",
      "input: {job: job.yaml}\nmapper: {type: fields, key: k}\nreducer: count\noutput: keys.tsv\n");
  workspace.Write("in/a", "k,v\na,1.234\n");
  EXPECT_EQ(workspace.Refold({"run", "job.yaml"}).status, 0);
  workspace.Write("in/a", "k;v\na;1.234\n");
  EXPECT_THAT(workspace.Refold({"run", "keys.yaml"}).err, HasSubstr("thousands"));
  EXPECT_EQ(workspace.Read("keys.tsv"), "a\t1\n");
}

TEST(Output, WritesNoBlankLineForACsvRow) {
  const Workspace workspace(
      "input: {path: in, format: csv}\nmapper: {type: fields, key: a}\nreducer: distinct\n"
      "output: {format: csv}\n");
  workspace.Write("in/a", "a,b\n,1\nx,2\n");
  workspace.Run();
  EXPECT_EQ(workspace.Output(), "a\n\"\"\nx\n");
}

}  // namespace
}  // namespace refold
