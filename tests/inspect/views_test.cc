#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "tests/inspect/ask.h"
#include "tests/support/archives.h"
#include "tests/support/history.h"

namespace refold {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// A job, and records that do and do not give one key. "{}" in a record becomes a number.
struct WhyCase {
  std::string name;
  std::string spec;
  std::vector<std::string> key;
  std::string hit;
  std::vector<std::string> misses;
  int values_per_hit = 1;
  std::string header;
  std::string ending = "\n";
};

std::vector<WhyCase> WhyCases() {
  return {
      {"words",
       "input: in\nmapper: words\nreducer: count",
       {"plum"},
       "plum {} plum",
       {"plums {}", "", "plu m"},
       2},
      {"unicode_words",
       "input: in\nmapper: {type: words, split: unicode, lowercase: true, value: $file}\n"
       "reducer: tally",
       {"été"},
       "Été, {}!",
       {"étés {}"},
       1,
       "",
       "\r\n"},
      {"lines",
       "input: in\nmapper: lines\nreducer: distinct",
       {"a b"},
       "a b",
       {"a b {}"},
       1,
       "",
       "\r"},
      {"numbers",
       "input: in\nmapper: {type: lines, as: number}\nreducer: rank",
       {"-1.5"},
       "-01.50",
       {"{}", "-1.55", "-1"}},
      {"fields",
       "input: in\nmapper: {type: fields, key: 2, value: 1}\nreducer: concat\non_bad_record: skip",
       {"k"},
       "{} k",
       {"k {}", "k"}},
      {"least",
       "input: in\nmapper: {type: fields, key: 1, value: 2}\nreducer: min",
       {"k"},
       "k {}",
       {"j {}"}},
      {"csv",
       "input: {path: in, format: csv}\nmapper: {type: fields, key: [city, kind], value: "
       "n}\nreducer: sum",
       {"Oslo", "x"},
       "Oslo,\"two\nlines\",x,{}",
       {"Oslo,\"a\n\nb\",y,{}", "Rome,,x,{}"},
       1,
       "city,note,kind,n\n"},
      {"jsonl",
       "input: {path: in, format: jsonl}\nmapper: {type: fields, key: k, where: {ok: 1}}\n"
       "reducer: {type: aggregate, columns: [sum(n), median(n)]}",
       {"a"},
       R"({{"k":"a","ok":1,"n":{}}})",
       {R"({{"k":"a","ok":0,"n":{}}})", R"({{"ok":1}})"}},
      {"cell_events",
       "input: in\nmapper: {type: cell_events, timepoints: 09-17-24}\nreducer: dwell_time",
       {"2012-09-12", "46", "09-17"},
       "46\t1\tcell{}\t2012-09-12 10:00:00",
       {"46\t1\tcell{}\t2012-09-12 08:00:00", "47\t1\tcell{}\t2012-09-12 10:00:00"}},
  };
}

// Files whose true lines for the key are known.
class Corpus {
 public:
  Corpus(const WhyCase& job, const Workspace& workspace) : job_(job), workspace_(workspace) {}

  void Insert(const std::string& name, size_t at, size_t count) {
    std::vector<Item>& items = files_[name];
    for (; count > 0; --count) {
      const bool hit = random_.OneIn(9);
      const std::string pattern = hit ? job_.hit : random_.Pick(job_.misses);
      items.insert(items.begin() + std::min(at, items.size()),
                   {fmt::format(fmt::runtime(pattern), random_.Below(100'000)), hit});
    }
    Save(name);
  }
  void Erase(const std::string& name, size_t at, size_t count) {
    files_[name].erase(files_[name].begin() + at, files_[name].begin() + at + count);
    Save(name);
  }
  void Copy(const std::string& from, const std::string& to) {
    files_[to] = files_[from];
    Save(to);
  }
  void Remove(const std::string& name) {
    files_.erase(name);
    workspace_.Remove("in/" + name);
  }

  void ExpectWhyAgrees() const {
    std::vector<std::string> records;
    std::vector<std::string> totals;
    for (const auto& [name, items] : files_) {
      size_t line = job_.header.empty() ? 1 : 2;
      const size_t before = records.size();
      for (const Item& item : items) {
        if (item.hit) {
          records.push_back(fmt::format("{} {} {} {}", name, line, job_.values_per_hit, item.text));
        }
        line += 1 + std::ranges::count(item.text, '\n');
      }
      if (const size_t hits = records.size() - before; hits > 0) {
        totals.push_back(fmt::format("{} {} false", name, hits * job_.values_per_hit));
      }
    }
    workspace_.Run();
    const auto why = Parsed(Inspect(workspace_, "why", {.key = job_.key, .limit = 10'000}));
    ASSERT_GT(records.size(), 10);
    EXPECT_EQ(RowsOf(why, "records", {"path", "line", "values", "text"}), records);
    EXPECT_EQ(RowsOf(why, "files", {"path", "values", "changed_since"}), totals);
  }

 private:
  struct Item {
    std::string text;
    bool hit;
  };

  void Save(const std::string& name) const {
    std::string bytes = job_.header;
    for (const Item& item : files_.at(name)) bytes += item.text + job_.ending;
    workspace_.Write("in/" + name, name.ends_with(".gz")    ? Gzip(bytes)
                                   : name.ends_with(".zst") ? Zstd(bytes)
                                                            : bytes);
  }

  const WhyCase& job_;
  const Workspace& workspace_;
  Random random_{7};
  std::map<std::string, std::vector<Item>> files_;
};

TEST(Why, GivesTheTrueLinesOfEveryMapperAfterEdits) {
  for (const WhyCase& job : WhyCases()) {
    SCOPED_TRACE(job.name);
    Workspace workspace(job.spec);
    workspace.options.limits = TinyLimits();
    Corpus corpus(job, workspace);
    for (const char* name : {"NET-a", "NET-b.gz", "NET-c.zst"}) corpus.Insert(name, 0, 200);
    corpus.ExpectWhyAgrees();
    corpus.Insert("NET-a", 70, 9);
    corpus.Erase("NET-b.gz", 3, 40);
    corpus.Insert("NET-c.zst", SIZE_MAX, 30);
    corpus.ExpectWhyAgrees();
    corpus.Copy("NET-a", "old/NET-a.gz");
    corpus.Copy("NET-c.zst", "NET-0");
    corpus.Remove("NET-a");
    corpus.ExpectWhyAgrees();
  }
}

std::string Numbered(std::string_view word, int count) {
  std::string text;
  for (int line = 1; line <= count; ++line) text += fmt::format("{} {}\n", word, line);
  return text;
}

TEST(Why, ReadsOnlySegmentsThatHoldTheKeyAndOnlyAsFarAsThePage) {
  Workspace workspace;
  workspace.options.limits = TinyLimits();
  workspace.Write("in/a", Numbered("common", 2000));
  workspace.Run();
  const auto rare = Parsed(Inspect(workspace, "why", {.key = {"1234"}}));
  EXPECT_THAT(RowsOf(rare, "records", {"line"}), ElementsAre("1234"));
  EXPECT_LE(rare.at("bytes_reread").as_int64(), TinyLimits().segment_bytes);

  const auto page =
      Parsed(Inspect(workspace, "why", {.key = {"common"}, .offset = 50, .limit = 2}));
  EXPECT_THAT(RowsOf(page, "records", {"line"}), ElementsAre("51", "52"));
  EXPECT_EQ(page.at("next_offset"), 52);
  EXPECT_EQ(page.at("values"), 2000);
  EXPECT_LE(page.at("bytes_reread").as_int64(), 3 * TinyLimits().segment_bytes);
}

TEST(Why, SaysWhichFilesHaveChangedAndShowsNoLineThatDidNotCount) {
  const Workspace workspace(
      "input: {path: in, format: csv}\nmapper: {type: fields, key: k, value: n}\nreducer: sum");
  for (const char* name : {"in/edited", "in/gone", "in/grown", "in/header", "in/same"})
    workspace.Write(name, "k,n\n1,1.5\n2,1\n");
  workspace.Run();
  workspace.Write("in/edited", "k,n\n1,9.5\n2,1\n");
  workspace.Remove("in/gone");
  workspace.Append("in/grown", "1,7\n");
  workspace.Write("in/header", "n,k\n1,1.5\n2,1\n");
  const Sheet sheet = Inspect(workspace, "why", {.key = {"1"}});
  EXPECT_THAT(RowsOf(Parsed(sheet), "records", {"path", "text"}),
              ElementsAre("grown 1,1.5", "same 1,1.5"));
  EXPECT_THAT(RowsOf(Parsed(sheet), "files", {"path", "changed_since"}),
              ElementsAre("edited true", "gone true", "grown true", "header true", "same false"));
  EXPECT_EQ(Parsed(sheet).at("files").at(0).at("sum"), 1.5);
  EXPECT_THAT(sheet.AsText(), HasSubstr("in/gone has changed since generation 1, so some"));
  EXPECT_THAT(sheet.AsText(), HasSubstr("in/same:2"));
}

TEST(Why, NamesTheUpstreamRowsOfAChainedJob) {
  const Workspace workspace(
      "input: {job: words.yaml}\nmapper: {type: fields, key: count}\nreducer: count");
  workspace.Write("words.yaml", Workspace::kWordCount);
  workspace.Write("in/a", "fig plum pear plum fig\n");
  workspace.Run();
  const auto why = Parsed(Inspect(workspace, "why", {.key = {"2"}}));
  EXPECT_THAT(RowsOf(why, "records", {"text"}), ElementsAre("fig\t2", "plum\t2"));
  EXPECT_THAT(RowsOf(why, "records", {"path"}), testing::Each(HasSubstr("job words")));
  EXPECT_THAT(why.at("notes").as_array(), IsEmpty());
}

TEST(Why, NamesTheFilesOfAScriptWithoutRunningIt) {
  const Workspace workspace(
      "input: in\nmapper: {type: exec, command: [sh, -c, 'echo >> runs; cat']}\nreducer: count");
  workspace.Write("in/a", "plum\nfig\nplum\n");
  workspace.Write("in/b", "fig\n");
  workspace.Run();
  const std::string runs = workspace.Read("runs");
  const auto why = Parsed(Inspect(workspace, "why", {.key = {"plum"}}));
  EXPECT_THAT(RowsOf(why, "records", {"path", "line"}), ElementsAre("a null"));
  EXPECT_THAT(RowsOf(why, "files", {"path", "values"}), ElementsAre("a 2"));
  EXPECT_EQ(workspace.Read("runs"), runs);
}

TEST(Inspect, ListsEverySkippedRecord) {
  Workspace workspace(
      "input: in\nmapper: {type: fields, key: 1, value: 2}\nreducer: sum\non_bad_record: skip");
  workspace.options.limits = TinyLimits();
  workspace.Write("in/a.gz", Gzip("a x\n" + Numbered("a", 300) + "lonely\nb y\n"));
  workspace.Run();
  const auto skipped = Parsed(Inspect(workspace, "skipped"));
  EXPECT_THAT(RowsOf(skipped, "records", {"path", "line", "text"}),
              ElementsAre("a.gz 1 a x", "a.gz 302 lonely", "a.gz 303 b y"));
  EXPECT_THAT(RowsOf(skipped, "records", {"reason"})[1], HasSubstr("1 field"));
}

TEST(Inspect, StatusFilesAndHistoryFollowTheInputs) {
  const Workspace workspace("input: in\nmapper: {type: fields, key: 1, value: 2}\nreducer: sum");
  workspace.Write("in/a", "k 1\nj 2\n");
  workspace.Run();
  EXPECT_EQ(Parsed(Inspect(workspace, "status")).at("up_to_date"), true);
  workspace.Write("in/b", "k one\n");
  workspace.Write("in/c", "m 1\n");
  workspace.Run();
  workspace.Append("in/a", "k 5\n");

  const auto status = Parsed(Inspect(workspace, "status"));
  EXPECT_EQ(status.at("up_to_date"), false);
  EXPECT_EQ(status.at("keys"), 3);
  EXPECT_THAT(RowsOf(status, "problems", {"state", "cause"}),
              ElementsAre(testing::MatchesRegex("held .*in/b:1: .*one.*")));
  EXPECT_THAT(RowsOf(status, "changed_since", {"path", "change"}), testing::Contains("a grew"));
  EXPECT_THAT(RowsOf(Parsed(Inspect(workspace, "files")), "files", {"path", "state", "records"}),
              ElementsAre("a current 2", "b held 0", "c current 1"));
  EXPECT_THAT(RowsOf(Parsed(Inspect(workspace, "history")), "updates",
                     {"generation", "trigger", "keys_changed"}),
              ElementsAre("2 run 1", "1 run 2"));
}

TEST(Inspect, DecodesTheShuffleAndPagesThroughIt) {
  const Workspace workspace(
      "input: in\nmapper: {type: fields, key: 1}\n"
      "reducer: {type: aggregate, columns: [sum(2), median(2)]}");
  workspace.Write("in/a", "ab 2\nb 1\nab 10\nab 2\n");
  workspace.Run();
  const std::vector<std::string> columns = {"key", "column", "kind", "count", "sum", "value"};
  const auto key = Parsed(Inspect(workspace, "key", {.key = {"ab"}}));
  const std::vector<std::string> entries = RowsOf(key, "entries", columns);
  EXPECT_THAT(entries, ElementsAre("ab count total 3 null null", "ab sum(2) total 3 14 null",
                                   "ab median(2) bag 2 null 2", "ab median(2) bag 1 null 10"));
  EXPECT_THAT(RowsOf(key, "rows", {"sum(2)", "median(2)"}), ElementsAre("14 2"));
  EXPECT_EQ(RowsOf(Parsed(Inspect(workspace, "shuffle", {.key = {"a"}})), "entries", columns),
            entries);
  const auto page = Parsed(Inspect(workspace, "shuffle", {.offset = 3, .limit = 2}));
  EXPECT_THAT(RowsOf(page, "entries", {"key"}), ElementsAre("ab", "b"));
  EXPECT_EQ(page.at("next_offset"), 5);
}

TEST(Inspect, SkewCountsListValuesInEveryPlace) {
  Workspace workspace("input: in\nmapper: {type: fields, key: 1, value: 2}\nreducer: concat");
  workspace.options.limits = TinyLimits();
  for (const char* twin : {"in/a", "in/b"}) workspace.Write(twin, Numbered("hot", 150));
  workspace.Write("in/c", "x 1\ny 1\nwarm 1\nwarm 2\nwarm 3\n");
  workspace.Run();
  const auto skew = Parsed(Inspect(workspace, "skew", {.limit = 3}));
  EXPECT_THAT(RowsOf(skew, "heaviest", {"key", "values"}), ElementsAre("hot 300", "warm 3", "x 1"));
  EXPECT_THAT(RowsOf(skew, "histogram", {"from", "keys"}),
              ElementsAre("1 2", "2 1", "4 0", "8 0", "16 0", "32 0", "64 0", "128 0", "256 1"));
}

TEST(Inspect, StopsAKeyWithCountlessRowsAtThePage) {
  const Workspace workspace(
      "input: [in, in]\nmapper: {type: fields, key: 1, value: 2}\nreducer: join");
  workspace.Write("in/a", Numbered("k", 50'000));
  workspace.Run();
  const auto key = Parsed(Inspect(workspace, "key", {.key = {"k"}}));
  EXPECT_EQ(key.at("values"), 100'000);
  EXPECT_EQ(key.at("rows").as_array().size(), 100);
}

TEST(Sheet, AlignsWideCharactersAndEscapesControls) {
  Sheet sheet;
  Table& table = sheet.AddTable("words", {"key", "unused", "n"});
  table.Add({Cell::Text("日本語"), {}, Cell::Number(7)});
  table.Add({Cell::Text("e\u0301"), {}, Cell::Number(120)});
  table.Add({Cell::Text("\x1b[2J"), {}, Cell::Number(1)});
  EXPECT_EQ(sheet.AsText(),
            "\nwords:\nkey        n\n日本語     7\ne\u0301        120\n\\x1b[2J    1\n");
}

TEST(InspectCommand, PrintsEveryViewAndRefusesWhatDoesNotFit) {
  const Workspace workspace;
  workspace.Write("in/a", "plum\n");
  EXPECT_THAT(workspace.Refold({"inspect", "status", "job.yaml"}).err, HasSubstr("no results yet"));
  workspace.Run();
  for (const InspectView& view : InspectView::All()) {
    std::vector<std::string> arguments = {"inspect", std::string(view.name), "job.yaml"};
    if (view.takes == InspectView::Takes::kKey) arguments.emplace_back("plum");
    EXPECT_THAT(workspace.Refold(arguments).out, testing::ContainsRegex("generation +1\n"));
    arguments.emplace_back("--json");
    EXPECT_EQ(boost::json::parse(workspace.Refold(arguments).out).at("generation"), 1);
  }
  EXPECT_EQ(workspace.Refold({"inspect", "why", "job.yaml", "fig"}).status, 1);
  EXPECT_EQ(workspace.Refold({"inspect", "key", "job.yaml", "plu"}).status, 1);
  EXPECT_EQ(workspace.Refold({"inspect", "why", "job.yaml"}).status, 2);
  EXPECT_EQ(workspace.Refold({"inspect", "files", "job.yaml", "--prefix", "p"}).status, 2);
  EXPECT_THAT(workspace.Refold({"inspect", "skw", "job.yaml"}).err, HasSubstr("\"skew\"?"));
}

}  // namespace
}  // namespace refold
