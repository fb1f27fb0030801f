#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "refold/error.h"
#include "storage/base/file.h"
#include "storage/base/text.h"
#include "tests/support/format_reader.h"

namespace refold {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Strings = std::vector<std::string>;
using Type = FormatSpec::Type;

const FormatSpec kText;
const FormatSpec kCsv = {.type = Type::kCsv, .header = true};
const FormatSpec kTsv = {.type = Type::kTsv, .header = true};
const FormatSpec kBareCsv = {.type = Type::kCsv};
const FormatSpec kJsonl = {.type = Type::kJsonl};
const FormatSpec kLog = {.type = Type::kAccessLog};

struct Case {
  std::string file;
  // As FormatReader writes them, but a refusal needs only a part of its reason.
  Strings expected;
};

// Also checks each case at every cut.
void Expect(const FormatSpec& spec, const Strings& fields, const std::vector<Case>& cases) {
  FormatReader reader(spec, fields);
  for (const auto& [file, expected] : cases) {
    SCOPED_TRACE(Printable(file));
    Strings entries = reader.Read(file);
    for (size_t i = 0; i < std::min(entries.size(), expected.size()); ++i) {
      const size_t reason = expected[i].find_first_of(":!") + 1;
      if (expected[i][reason - 1] == '!' && entries[i].starts_with(expected[i].substr(0, reason)) &&
          entries[i].find(expected[i].substr(reason)) != std::string::npos) {
        entries[i] = expected[i];
      }
    }
    EXPECT_EQ(entries, expected);
    for (size_t cut = 0; cut <= file.size(); ++cut) {
      ASSERT_EQ(reader.FaultAtCut(file, cut), "") << cut;
    }
  }
}

TEST(TextFormat, ReadsLines) {
  Expect(kText, {},
         {{"", {}},
          {"a\nb\r\nc\rd", {"1:a", "2:b", "3:c", "4:d"}},
          {"\n \t\r\n a \n\n", {"3: a "}},
          {"a\n\0\0\0\0\0b\n"s, {"1:a", "2:\0\0\0\0\0b"s}},
          {"ok\ncaf\xE9\nfine\n", {"1:ok", "2!input.encoding", "3:fine"}},
          {"a\0b\0\n\0c\0"s, {"1!input.encoding"}}});
  Expect({.skip_rows = 2}, {}, {{"title\r\n\r\na\n", {"3:a"}}, {"title", {}}});
  Expect({.raw_lines = true}, {}, {{"a\n\n \n\xE9\n", {"1:a", "2:", "3: ", "4:\xE9"}}});
}

TEST(TextFormat, SplitsFields) {
  Expect(kText, {"2", "1", "3?", "$file"},
         {{" a \t b\nc d e f\nalone \n",
           {"1:b|a|null|sub/in.txt", "2:d|c|e|sub/in.txt", "3![LINESKIP]"}}});
  Expect({.delimiter = "\t"}, {"1", "3"}, {{"a b\t\t\"c\n\tx\t\n", {"1:a b|\"c", "2:null|null"}}});
  Expect({.delimiter = "::", .null_values = {"NA"}}, {"1", "2"},
         {{"a:b :: NA\n:::\n", {"1:a:b|null", "2:|:"}}});
  Expect({.header = true}, {"score"},
         {{"Results\nName  Score\nann 5\nmary ann 6\n", {"3:5", "4!has 3 fields"}}});
}

TEST(Format, RefusesARecordPastTheLimit) {
  const std::string file = std::string(kMaxRecordBytes + 1, 'x') + "\nshort\n";
  EXPECT_THAT(FormatReader(kText, {}).Read(file), ElementsAre(HasSubstr("64 MiB"), "2:short"));
}

TEST(CsvFormat, ReadsFilesAsPeopleSaveThem) {
  Expect(kCsv, {"name", "n"},
         {{"", {}},
          {"\n,,\n", {}},
          {"name,n", {}},
          {"name,n\r\nNA,007\r\n,1", {"2:NA|007", "3:null|1"}},
          {"x, N ,\" NAME\xC2\xA0\"\n0, 1 , \"a, b\" \n", {"2:a, b|1"}},
          {"name;n\na,b;1,5\n", {"2:a,b|1,5"}},
          {"name\tn\na\t1\n", {"2:a|1"}},
          {"name|n\na|1\n", {"2:a|1"}},
          {"sep=:\nname:n\na:1\n", {"3:a|1"}},
          {"\"Report, 5\nname,\n\n,\nname,n\n\n , \n\"\",\"\"\na,1\n", {"9:a|1"}},
          {"name,n,\na,1,\nb,2\nc,3,,\n", {"2:a|1", "3:b|2", "4:c|3"}},
          {"name,n\na,1\n\xEF\xBB\xBFName, N\nb,2\n", {"2:a|1", "4:b|2"}},
          {"name,n,x,x\na,1,,\n", {"2:a|1"}},
          {"Name,name,n\na,b,1\n", {"2:b|1"}},
          {"name,n\n5\" disk,1\nb,2\n", {"2:5\" disk|1", "3:b|2"}},
          {"name,n,\"x\ny\"\n\"a\r\n\"\"b\"\"\",\"\"\"\",\nc,2,\n", {"3:a\r\n\"b\"|\"", "5:c|2"}}});
  Expect(kCsv, {"größe"},
         {{"GRÖSSE,b\n1,2\n", {"2:1"}}, {"größe\ngröße\n\"\"\n", {"2:größe", "3:null"}}});
  Expect(kTsv, {"a", "b"},
         {{"a\tb\n\"Hi\" there\t\"x\ty\"\n\t1\n", {"2:\"Hi\" there|x\ty", "3:null|1"}}});
}

TEST(CsvFormat, NamesWhatItCannotRead) {
  Expect(kCsv, {"name", "n"},
         {{"Title\nname,m\na,1\n", {"2!no column \"n\", only \"name\", \"m\""}},
          {"name:n\na:1\n", {"1!input.delimiter"}},
          {"name,n,N \na,1,2\nb", {"2:a|1", "3![LINESKIP]"}},
          {"name,n,n\na,1,2\n", {"1!more than one column \"n\""}},
          {"name,n,x\na,1\nb,c,1,2\n", {"2!input.pad_short_rows", "3!has 4 fields"}},
          {"name,n\nn,name\n", {"2!another order"}},
          {"name,n\na,1\n\"b,2\nc,3\n", {"2:a|1", "3!never closed"}},
          {"name,n\n\"a,1\n\"b\",2\nc,3\n", {"2!1 line break", "4:c|3"}},
          {"name,n\n\xE9,1\n", {"2!input.encoding"}},
          {"n\xE4me,n\n", {"1!input.encoding"}},
          {"\0n\0a\0m\0e\0,\0n\0\n"s, {"1!input.encoding"}}});
  Expect(kCsv, {"sales"}, {{"Sales,\nregion,sales\n", {"2!input.skip_rows"}}});
  Expect({.type = Type::kCsv, .header = true, .pad_short_rows = true}, {"b", "c?"},
         {{"a,b\n1\n", {"2:null|null"}}});
}

TEST(CsvFormat, ReadsNumberedFields) {
  Expect(kCsv, {"2"}, {{"Title\nTitle;;\na;b;c\n1;2;3\n", {"4:2"}}, {"a\n1\n", {"1!no column 2"}}});
  Expect(kBareCsv, {"1", "2"},
         {{"a,b;c\nd\n1,2,3\n", {"1:a|b;c", "2![LINESKIP]", "3:1|2"}},
          {"\nx\na;1\nb;2,5\n", {"2![LINESKIP]", "3:a|1", "4:b|2,5"}},
          {"sep=;\na;1,5\n", {"2:a|1,5"}},
          {"a;1,5\n", {"1!input.delimiter"}}});
  Expect(kBareCsv, {"1"}, {{"a;b\n", {"1!input.delimiter"}}, {"a\nb;c\n", {"1:a", "2:b;c"}}});
}

TEST(CsvFormat, AsksAboutRowsThatMayNotBeData) {
  const std::string totals = "a,b,c\nTotal,x,1\nTotal,,note\nGrand Total:,,1.5\n";
  Expect(kCsv, {"c"}, {{totals, {"2:1", "3:note", "4!input.total_rows"}}});
  FormatSpec spec = kCsv;
  spec.total_rows = FormatSpec::TotalRows::kIgnore;
  Expect(spec, {"c"}, {{totals, {"2:1", "3:note"}}});
  spec.total_rows = FormatSpec::TotalRows::kRead;
  Expect(spec, {"c"}, {{totals, {"2:1", "3:note", "4:1.5"}}});
  Expect(kCsv, {"2"}, {{"Who,,,What\na,b,c,d\n", {"1!input.skip_rows"}}, {",a\n0,1\n", {"2:1"}}});
  Expect(kBareCsv, {"2"}, {{"Report,,\n1,2,3\n", {"1!input.skip_rows"}}});
  Expect({.type = Type::kCsv, .skip_rows = 0}, {"2"}, {{"a,,\n", {"1:null"}}});
}

TEST(CsvFormat, TellsCommasInValuesFromDelimitersWithoutAHeader) {
  Expect(kBareCsv, {"3"},
         {{"a;b;late, again\n", {"1:late, again"}},
          {"a\tb\t1,5\n", {"1:1,5"}},
          {"1,Up,a|b|c|d\n", {"1:a|b|c|d"}},
          {"a, b, c; d\n", {"1:c; d"}}});
  Expect(kBareCsv, {"2"}, {{"a;b;late, again\n", {"1!input.delimiter"}}});
}

TEST(CsvFormat, SharesALayoutBetweenFilesThatParseAlike) {
  FormatReader reader(kCsv, {"a"});
  const auto layout = [&](std::string_view file) {
    return reader.format().ReadPreamble(Buffer(file).view(), true).value_or(Preamble{}).layout;
  };
  EXPECT_EQ(layout("a,b\n"), layout("Title\r\n\"A\", B\r\n"));
  EXPECT_NE(layout("a,b\n"), layout("b,a\n"));
}

TEST(CsvFormat, NeverGuessesWhatSeparatesThousands) {
  FormatReader reader(kCsv, {"n"});
  const auto number = [&](const std::string& header, const std::string& text) {
    reader.Read(header + "\n\"" + text + '"' + header[1] + "x\n");
    Decimal parsed;
    const char mark = reader.decimal_mark();
    return Decimal::Parse(text, parsed, mark) ? parsed.ToString() : WhyNotANumber(text, mark);
  };
  EXPECT_EQ(number("n;x", "1,5"), "1.5");
  EXPECT_EQ(number("n;x", "1.5"), "1.5");
  EXPECT_EQ(number("n;x", "0,125"), "0.125");
  EXPECT_EQ(number("n;x", "1234,567"), "1234.567");
  EXPECT_THAT(number("n;x", "1,234"), HasSubstr("input.decimal: \",\""));
  EXPECT_THAT(number("n;x", "-1.234"), HasSubstr("input.decimal: \".\""));
  EXPECT_THAT(number("n;x", "1.234,5"), HasSubstr("thousands"));
  EXPECT_EQ(number("n,x", "1.234"), "1.234");
  EXPECT_THAT(number("n,x", "1,200"), HasSubstr("thousands"));
  EXPECT_THAT(number("n,x", "(2)"), HasSubstr("-1234.5"));
  EXPECT_THAT(number("n\tx", "1,5"), HasSubstr("input.decimal"));
  reader = FormatReader({.type = Type::kCsv, .header = true, .decimal = ','}, {"n"});
  EXPECT_EQ(number("n;x", "1,234"), "1.234");
}

// The expected rows are JSON arrays of objects, which the jsonl format can read.
TEST(CsvFormat, PassesCsvSpectrum) {
  const std::filesystem::path folder = REFOLD_SOURCE_DIR "/../shared/real-data/csv-spectrum";
  if (!exists(folder)) GTEST_SKIP() << folder << " is absent";
  const auto without_lines = [](Strings entries) {
    for (std::string& entry : entries) entry.erase(0, entry.find_first_of(":!"));
    return entries;
  };
  for (const auto& entry : std::filesystem::directory_iterator(folder / "csvs")) {
    const std::string csv = File(entry.path(), O_RDONLY).ReadAll();
    std::string json = File(folder / "json" / entry.path().stem() += ".json", O_RDONLY).ReadAll();
    std::erase_if(json, [](char c) { return c == '\n' || c == '\r'; });
    Strings names = {""};
    for (const char c : csv.substr(0, csv.find_first_of("\r\n"))) {
      if (c == ',') names.emplace_back();
      if (c != ',') names.back() += c;
    }
    const Strings expected = FormatReader({.type = Type::kJsonl, .each = "."}, names).Read(json);
    const FormatSpec spec = {.type = Type::kCsv, .header = true, .null_values = {}};
    EXPECT_FALSE(expected.empty());
    EXPECT_EQ(without_lines(FormatReader(spec, names).Read(csv)), without_lines(expected))
        << entry.path();
  }
}

TEST(JsonlFormat, FollowsPaths) {
  Expect(kJsonl, {"a.\"b.c\"[1]", "n", "o"},
         {{R"({"n": 0.10 , "a":{"b.c":[0,"x\né\u00e9"]}, "o" : { "p":[1] } })",
           {"1:x\néé|#0.10|{ \"p\":[1] }"}},
          {"{\"n\":123456789012345678901234567890,\"o\":true}\r\n\n {\"o\":\"\",\"n\":null} \n{}",
           {"1:null|#123456789012345678901234567890|true", "3:null|null|", "4:null|null|null"}},
          {R"({"\u006e":1,"a":7,"x":"\ud83d","o":1,"o":2})", {"1:null|#1|#2"}},
          {R"({"a":{"b.c":[1,2]},"a":{"b.c":[3]}})", {"1:null|null|null"}},
          {R"({"a":{"b.c":[1,2]},"a":"x"})", {"1:null|null|null"}},
          {"{\"n\":1}\n\xEF\xBB\xBF{\"n\":2}", {"1:null|#1|null", "2:null|#2|null"}}});
  Expect(kJsonl, {"2"}, {{"[1,null]\n[1]\n", {"1:null", "2![LINESKIP]"}}});
  Expect({.type = Type::kJsonl, .null_values = {"NA"}}, {"a"}, {{R"({"a":"NA"})", {"1:null"}}});
}

TEST(JsonlFormat, RefusesWhatIsNotJson) {
  std::vector<Case> cases = {{R"([{"n":1}])", {"1!input.each"}}};
  for (const char* line :
       {R"({"n":1)", R"({"n":1}{"n":2})", R"({"n":1}})", R"({"n":1,"x":tru})", R"({"n":01})",
        R"({"n":1,})", R"({"n" 1})", R"({"n":{})", R"({n:1})", R"({"n":1,"x":[1 2]})",
        R"({"n":"\q"})", R"({"n":"a})", R"({"n":})", "7", "{"}) {
    cases.push_back({line + "\n{\"n\":3}"s, {"1!JSON", "2:#3"}});
    cases.push_back({line, {"1!JSON"}});
  }
  Expect(kJsonl, {"n"}, cases);
  const auto nested = [](size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  FormatReader reader(kJsonl, {"$file"});
  EXPECT_THAT(reader.Read(nested(128)), ElementsAre("1:sub/in.txt"));
  EXPECT_THAT(reader.Read(nested(129)), ElementsAre(HasSubstr("limit of 128")));
}

TEST(JsonlFormat, MakesARecordOfEachElement) {
  const FormatSpec spec = {.type = Type::kJsonl, .each = "o.items"};
  Expect(spec, {"sku", "$.id", "."},
         {{R"({"o":{"items":[{"sku":"\ta"} , 5]},"id":"\tx"})",
           {"1:\ta|\tx|{\"sku\":\"\\ta\"}", "1:null|\tx|#5"}},
          {"{}\n{\"o\":{\"items\":[]}}\n{\"o\":{\"items\":\"[1]\"}}", {"3!not an array"}},
          {"\n"
           R"({"o":{"items":[1,{"sku":"\q"}]}})",
           {"2!wrong escape"}},
          {R"({"o":{"items":[1]},"id":})", {"1!JSON"}}});
  Expect(spec, {}, {{R"({"o":{"items":[ [1], "a" ]}})", {"1:[1]", "1:\"a\""}}});
}

TEST(RegexFormat, ReadsGroups) {
  FormatSpec spec = {.type = Type::kRegex, .pattern = R"((?P<level>[A-Z]+):( (?<ms>\d+))?)"};
  Expect(spec, {"ms", "1"},
         {{"at WARN: 12\nERR:\nnoise\n", {"1:12|WARN", "2:null|ERR", "3!input.unmatched"}}});
  spec.ignore_unmatched = true;
  Expect(spec, {}, {{"noise\nA: 1\n", {"2:A: 1"}}});
}

TEST(AccessLogFormat, ReadsCommonAndCombinedLines) {
  const std::string start = "::1 - - [t +0] ";
  Expect(
      kLog, {"user", "method", "path", "query", "protocol", "status", "bytes", "referrer", "agent"},
      {{start + R"("GET /a?b=?c HTTP/1.1" 200 5 "r" "say \"x\" \\" 0.1)",
        {R"(1:null|GET|/a|b=?c|HTTP/1.1|200|5|r|say \"x\" \\)"}},
       {R"(h - ann lee [t] "GET /a b" 304 -)", {"1:ann lee|GET|/a b|null|null|304|null|null|null"}},
       {start + R"("-" 408 0 "-" "Mozi)", {"1:null|null|null|null|null|408|0|null|Mozi"}},
       {start + R"("\x16\x03 a" 400 0 "ht\)", {R"(1:null|null|null|null|null|400|0|ht\|null)"}},
       {start + "\"GET / HTTP/1.1\" 200\n" + start + "\"GET /", {"1!a size", "2!a status"}},
       {"site:80 " + start + R"("GET /" 200 1)", {"1!input.format: regex"}}});
  Expect(kLog, {"IP", "time"}, {{start + "\"\" 400 0\r\n", {"1:::1|t +0"}}});
}

TEST(Format, RefusesFieldsAndOptionsThatCannotWork) {
  const std::vector<std::tuple<FormatSpec, std::string, std::string>> cases = {
      {kText, "name", "job.yaml:1:1: without a header"},
      {kLog, "referer", "referrer"},
      {kJsonl, "a[*].b", "input.each"},
      {kJsonl, "a..b", "not a JSON path"},
      {{.type = Type::kCsv, .delimiter = "\""}, "1", "input.delimiter"},
      {{.type = Type::kRegex, .pattern = "("}, "1", "input.pattern is not valid"},
      {{.type = Type::kRegex, .pattern = "(?P<a>.)"}, "b", "only a"},
      {{.type = Type::kRegex, .pattern = "(.)"}, "2", "1 group"}};
  for (const auto& wrong : cases) {
    EXPECT_THAT([&] { FormatReader(std::get<0>(wrong), {std::get<1>(wrong)}); },
                ThrowsMessage<Error>(HasSubstr(std::get<2>(wrong))));
  }
}

TEST(Format, CutsAgreeWithReadingForAnyBytes) {
  const Strings pieces = {"a",    "b",  "1",  ",",    ",",     ";",       "\t",
                          " ",    "\"", "\"", "\"\"", "\n",    "\n",      "\r",
                          "\r\n", "||", "|",  "\xFF", "a,b\n", "sep=;\n", "{\"a\":1}"};
  const std::vector<std::pair<FormatSpec, Strings>> setups = {
      {kText, {"2"}},
      {{.skip_rows = 1, .raw_lines = true}, {}},
      {kCsv, {"a", "b"}},
      {kTsv, {"2"}},
      {kBareCsv, {"1", "2"}},
      {{.type = Type::kCsv, .delimiter = "||"}, {"2?"}},
      {{.type = Type::kCsv, .delimiter = " "}, {"1"}},
      {kJsonl, {"a"}}};
  std::mt19937 random(1);
  for (const auto& [spec, fields] : setups) {
    FormatReader reader(spec, fields);
    for (int round = 0; round < 40; ++round) {
      std::string file;
      for (size_t n = random() % 60; n > 0; --n) file += pieces[random() % pieces.size()];
      for (size_t cut = 0; cut <= file.size(); ++cut) {
        ASSERT_EQ(reader.FaultAtCut(file, cut), "") << Printable(file) << " at " << cut;
      }
    }
  }
}

}  // namespace
}  // namespace refold
