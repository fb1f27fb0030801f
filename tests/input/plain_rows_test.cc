#include "runner/input/plain_rows.h"

#include <gtest/gtest.h>

#include <random>

namespace refold {
namespace {

// Long enough to cross many windows, and mostly of plain rows.
Buffer RandomTable(std::mt19937& random, const std::string& delimiter) {
  const std::vector<std::string> plain = {"a", "bc", "12", "\xC3\xA9", "!", "\"q\"", "\"\""};
  const std::vector<std::string> odd = {
      "",       " x ", "\t", "\"a,b;c\td\"", "\"a\"\"b\"", "\"\"\"\"", " \"q\"",
      "\"q\" ", "5\"", "\"", "\r",           "\"a\nb\"",   "\"q\"x",   std::string(5000, 'w')};
  const std::vector<std::string> endings = {"\n", "\n", "\r\n", "\r", "\n\n"};
  Buffer text;
  while (text.size() < 100'000) {
    for (size_t cells = 1 + random() % 5; cells > 0; --cells) {
      text.Append(random() % 8 == 0 ? odd[random() % odd.size()] : plain[random() % plain.size()]);
      text.Append(cells > 1 ? delimiter : endings[random() % endings.size()]);
    }
  }
  return text;
}

std::vector<std::string> CellsOf(auto& row) {
  std::vector<std::string> cells;
  for (size_t i = 0; i < row.count(); ++i) cells.emplace_back(row.cell(i));
  return cells;
}

TEST(PlainRows, GiveTheCellsThatTheGeneralSplitterGives) {
  std::mt19937 random(1);
  for (const Dialect& dialect : std::vector<Dialect>{
           {",", true}, {"\t", true}, {" ", true}, {",", false}, {"\"", false}, {"", false}}) {
    const Buffer table = RandomTable(random, dialect.delimiter.empty() ? " " : dialect.delimiter);
    const std::string_view text = table.view();
    PlainRows plain(text, dialect, CellSplitter::kAll);
    RowScanner rows(text, dialect);
    CellSplitter cells(text, dialect, CellSplitter::kAll);
    size_t plain_rows = 0;
    for (size_t start = 0, end = 0; start < text.size(); start = AfterLineEnding(text, end)) {
      end = rows.RowAt(start).end;
      PlainRow row;
      if (!plain.Split(start, row)) continue;
      ++plain_rows;
      ASSERT_EQ(row.text(), text.substr(start, end - start));
      ASSERT_EQ(cells.Split(row.text()), CellSplitter::Fault::kNone) << Printable(row.text());
      ASSERT_EQ(CellsOf(row), CellsOf(cells)) << Printable(row.text());
      ASSERT_EQ(row.filled(), cells.filled()) << Printable(row.text());
    }
    EXPECT_GT(plain_rows, 100U);
  }
}

TEST(RowScanner, FindsTheLastWholeRowWithoutReadingEach) {
  std::mt19937 random(2);
  const Dialect dialect{",", true};
  for (int round = 0; round < 100; ++round) {
    const Buffer table = RandomTable(random, ",");
    const std::string_view text = table.view().substr(0, random() % table.size());
    RowScanner rows(text, dialect);
    size_t whole = 0;
    while (rows.RowAt(whole).end < text.size()) whole = rows.RowAt(whole).end + 1;
    ASSERT_EQ(RowScanner::WholeRows(text, dialect), whole);
  }
}

}  // namespace
}  // namespace refold
