// run, get, scan, check and list, through the real program.

#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <sstream>
#include <thread>

#include "tests/support/workspace.h"

namespace refold {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::MatchesRegex;
using testing::Not;
using testing::StartsWith;

// Split at each space, so that two in a row make an empty argument.
std::vector<std::string> Words(const std::string& command) {
  std::vector<std::string> words;
  std::istringstream stream(command + ' ');
  for (std::string word; std::getline(stream, word, ' ');) words.push_back(word);
  return words;
}

// job.yaml counts words, and sales.yaml sums by a text and a number.
class Commands : public testing::Test, protected Workspace {
 protected:
  Commands() {
    Write("in/a.txt", "pear Plum plum\nplum list -x\n");
    Write("sales.yaml", R"(
input: {path: sales.csv, format: csv}
mapper: {type: fields, key: [shop, {field: floor, as: number}]}
reducer: {type: aggregate, columns: [{name: total, of: sum(paid)}]}
output: {path: totals.csv, decimals: 1})");
    Write("sales.csv", "shop,floor,paid\nb,10,1\nb,9,2.25\nb,-1,-3\nbc,,4\n,1,5\n=a,1,6\n");
  }

  Outcome Try(const std::string& command) const { return Refold(Words(command)); }

  std::string Print(const std::string& command) const {
    const Outcome outcome = Try(command);
    EXPECT_EQ(outcome.status, 0) << command << '\n' << outcome.err;
    return outcome.out;
  }

  void ExpectEach(const std::vector<std::pair<std::string, std::string>>& cases) const {
    for (const auto& [command, out] : cases) EXPECT_EQ(Print(command), out) << command;
  }

  static constexpr std::string_view kCounts = "-x\t1\nPlum\t1\nlist\t1\npear\t1\nplum\t2\n";
};

TEST_F(Commands, ResultsGoToStdoutAndAllElseToStderr) {
  Outcome outcome = Try("run job.yaml");
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, MatchesRegex("job: generation 1; 1 file added; mapped 28 B .2 records.; "
                                        "reduced 5 keys; 5 keys in all; [0-9.]+ m?s\n"));
  EXPECT_EQ(Read("out.tsv"), kCounts);
  outcome = Try("run job.yaml --output - --quiet");
  EXPECT_EQ(outcome.out, kCounts);
  EXPECT_EQ(outcome.err, "");
}

TEST_F(Commands, MistakesHaveAStatusAndAMessage) {
  Write("wrong.yaml", "input: in\nmapper: words\nreducer: summ\n");
  Write("twin.yaml", "name: job\ninput: in\nmapper: lines\nreducer: count\n");
  Write("rival.yaml", kWordCount);
  const std::vector<std::tuple<std::string, int, std::string>> cases = {
      {"scan job.yaml", 1, "job has no results yet in .refold/job;"},
      {"run job.yaml --input gone", 1, "the input gone is missing"},
      {"rum", 2, R"(did you mean "run"?)"},
      {"run", 2, "SPEC is required; see `refold run --help`"},
      {"run job.yaml --thread 2", 2, R"(did you mean "--threads"?)"},
      {"get job.yaml -x", 2, "put -- before it"},
      {"run job.yaml --memory 1MiB", 2, "at least 64.0 MiB"},
      {"run job.yaml --output in", 2, "the output in is a folder"},
      {"run job.yaml --output in/a.txt", 2, "one of the inputs"},
      {"check wrong.yaml", 2, R"(wrong.yaml:3:10: unknown reducer "summ"; did you mean "sum"?)"},
      {"run job.yaml wrong.yaml gone.yaml", 2,
       "gone.yaml: No such file or directory\nrefold: no job was run"},
      {"run job.yaml twin.yaml", 2, "job.yaml and twin.yaml have the same state"},
      {"run job.yaml rival.yaml", 2, "have the same output, out.tsv;"},
  };
  for (const auto& [command, status, message] : cases) {
    const Outcome outcome = Try(command);
    EXPECT_EQ(outcome.status, status) << command;
    EXPECT_EQ(outcome.out, "") << command;
    EXPECT_THAT(outcome.err, AllOf(StartsWith("refold: "), HasSubstr(message))) << command;
  }
  EXPECT_FALSE(Exists("out.tsv"));
}

TEST_F(Commands, RunReportsInJsonPreviewsAndRebuilds) {
  EXPECT_EQ(Print("run job.yaml --dry-run"), "in/a.txt: new\n");
  EXPECT_FALSE(Exists(".refold"));
  EXPECT_THAT(
      Print("run job.yaml --json"),
      StartsWith(R"({"job":"job","generation":1,"files":{"added":1,"changed":0,"removed":0,)"
                 R"("unchanged":0,"held":0},"bytes_read":28,"bytes_mapped":28,)"
                 R"("records_mapped":2,"keys_reduced":5,"keys_changed":5,"keys_total":5,)"
                 R"("counters":{},"seconds":)"));
  EXPECT_EQ(Print("run job.yaml --dry-run"), "job: nothing to map\n");
  Rename("in/a.txt", "in/b.txt");
  EXPECT_EQ(Print("run job.yaml --dry-run"), "in/b.txt: was a.txt\nin/a.txt: removed\n");
  EXPECT_THAT(Print("run job.yaml --rebuild --json"),
              AllOf(HasSubstr(R"("generation":2)"), HasSubstr(R"("bytes_mapped":28)")));
}

TEST_F(Commands, AnOverrideHasAStateOfItsOwn) {
  Write("more/b.txt", "fig\n");
  Print("run job.yaml");
  ExpectEach({{"run job.yaml --input more", "fig\t1\n"},
              {"get job.yaml fig --input more", "fig\t1\n"},
              {"run job.yaml --input more --state kept --output fig.csv", ""},
              {"scan job.yaml --state kept", "fig\t1\n"},
              {"scan job.yaml", std::string(kCounts)}});
  EXPECT_THAT(Print("run job.yaml --input more --json"), HasSubstr(R"("bytes_mapped":0)"));
  EXPECT_EQ(Read("fig.csv"), "key,count\nfig,1\n");
  EXPECT_EQ(Read("out.tsv"), kCounts);
}

TEST_F(Commands, GetTakesEveryKindOfKey) {
  Print("run job.yaml sales.yaml");
  ExpectEach({{"get job.yaml list", "list\t1\n"},
              {"get job.yaml -- -x", "-x\t1\n"},
              {"get sales.yaml b 09.0", "b\t9\t2.3\n"},
              {"get sales.yaml b 9 --set output.decimals=null", "b\t9\t2.25\n"},
              {"get sales.yaml b -1", "b\t-1\t-3.0\n"},
              {"get sales.yaml b", "b\t-1\t-3.0\nb\t9\t2.3\nb\t10\t1.0\n"},
              {"get sales.yaml  1 --json", "{\"shop\":null,\"floor\":1,\"total\":5.0}\n"},
              {"get sales.yaml bc ", "bc\t\t4.0\n"}});
  const Outcome absent = Try("get job.yaml plu");
  EXPECT_EQ(absent.status, 1);
  EXPECT_EQ(absent.out, "");
  EXPECT_EQ(Try("get sales.yaml b nine").status, 2);
  EXPECT_EQ(Try("get job.yaml pear plum").status, 2);
}

TEST_F(Commands, ScanTakesEachFlag) {
  Print("run job.yaml sales.yaml");
  ExpectEach({{"scan job.yaml --prefix p", "pear\t1\nplum\t2\n"},
              {"scan job.yaml --from list --to plum", "list\t1\npear\t1\n"},
              {"scan job.yaml --sort-by -count --limit 2", "plum\t2\n-x\t1\n"},
              {"scan job.yaml --limit 1 --format jsonl", "{\"key\":\"-x\",\"count\":1}\n"},
              {"scan sales.yaml --prefix b --prefix 9", "b\t9\t2.3\n"},
              {"scan sales.yaml --from b --from 10", "b\t10\t1.0\nbc\t\t4.0\n"},
              {"scan job.yaml --prefix pl --output part.csv", ""}});
  EXPECT_EQ(Read("part.csv"), "key,count\nplum,2\n");
}

TEST_F(Commands, ScanHeedsItsOutputAfterTheSpecHasChanged) {
  Print("run job.yaml");
  Write("job.yaml", "input: in\nmapper: lines\nreducer: count\n");
  Print("scan job.yaml --prefix pl --output part.tsv");
  EXPECT_EQ(Read("part.tsv"), "plum\t2\n");
  EXPECT_EQ(Try("scan job.yaml --output in/a.txt").status, 2);
  Write("job.yaml", "input: sales.csv\nmapper: lines\nreducer: count\n");
  EXPECT_EQ(Try("scan job.yaml --output sales.csv").status, 2);
}

TEST_F(Commands, RankHasPositionsOnExportAndOccurrencesInGet) {
  Write("job.yaml", "input: in\nmapper: {type: lines, as: number}\nreducer: rank\n");
  Write("in/a.txt", "10\n-2\n9\n9\n");
  ExpectEach({{"run job.yaml --output -", "1\t-2\n2\t9\n3\t9\n4\t10\n"},
              {"scan job.yaml --from 9 --limit 2", "2\t9\n3\t9\n"},
              {"get job.yaml 9", "9\t2\n"}});
  Write("in/b.txt", "Scores\n1\n");
  EXPECT_THAT(Try("run job.yaml").err, HasSubstr("is not a number; if it is a title"));
}

TEST_F(Commands, CsvKeepsFormulasAsText) {
  Print("run sales.yaml");
  EXPECT_THAT(Read("totals.csv"), HasSubstr("\n'=a,1,6.0\nb,-1,-3.0\n"));
  ExpectEach({{"get sales.yaml =a --format csv", "shop,floor,total\n'=a,1,6.0\n"},
              {"get sales.yaml =a --format csv --set output.escape_formulas=false",
               "shop,floor,total\n=a,1,6.0\n"}});
}

TEST_F(Commands, ReadsScoresSavedAsGbk) {
  Write("job.yaml", "input: in\nmapper: {type: fields, key: 1, value: 2}\nreducer: average\n");
  Write("in/a.txt", "\xD5\xC5\xC8\xFD 88\r\n\xD5\xC5\xC8\xFD 77\r\n");
  EXPECT_THAT(Try("run job.yaml").err,
              AllOf(HasSubstr(" in/a.txt:1: "), HasSubstr("input.encoding")));
  EXPECT_EQ(Print("run job.yaml --set input.encoding=gbk"), "张三\t82.5\n");
}

TEST_F(Commands, AHeaderInPlainTextIsNamedAsALikelyCause) {
  Write("job.yaml", "input: in\nmapper: {type: fields, key: 1, value: 2}\nreducer: average\n");
  Write("in/a.txt", "name score\nann 1\n");
  EXPECT_THAT(Try("run job.yaml").err,
              HasSubstr("if the line is a header, set input.skip_rows: 1"));
  EXPECT_EQ(Print("run job.yaml --set input.skip_rows=1"), "ann\t1.0\n");
}

TEST_F(Commands, AHeldFileIsNamedFromWhereTheUserStands) {
  const std::string whole_path = (fs::canonical(path()) / "x").string();
  Print("run sales.yaml");
  Append("sales.csv", "b,1,see " + whole_path + "\n");
  const Outcome here = Try("run sales.yaml");
  EXPECT_EQ(here.status, 1);
  EXPECT_THAT(here.err, StartsWith(R"(refold: held: sales.csv:8: field "paid": "see )" +
                                   whole_path.substr(0, 40)));
  EXPECT_THAT(Program(path() / "in", {"run", "../sales.yaml"}).Wait().err,
              HasSubstr(fs::canonical(path() / "sales.csv").string() + ":8: "));
  const Outcome read = Try("get sales.yaml b 10");
  EXPECT_EQ(read.status, 0);
  EXPECT_THAT(read.err, HasSubstr("incomplete"));
}

TEST_F(Commands, SkippingIsNotSuggestedWhereItCannotHelp) {
  Write("in/b.gz", "this is no archive");
  fs::last_write_time(path() / "in/b.gz", fs::file_time_type::clock::now() - 1h);
  EXPECT_THAT(Try("run job.yaml").err, AllOf(HasSubstr("held: in/b.gz"), Not(HasSubstr("skip"))));
}

TEST_F(Commands, AnOutputThatIsAStreamIsWrittenToAndNeverReplaced) {
  fs::create_symlink("/proc/self/fd/1", path() / "link");
  ExpectEach({{"run job.yaml --output link", std::string(kCounts)},
              {"scan job.yaml --output link", std::string(kCounts)}});
  EXPECT_TRUE(fs::is_symlink(path() / "link"));

  ASSERT_EQ(mkfifo((path() / "pipe").c_str(), 0600), 0);
  const File pipe(path() / "pipe", O_RDWR | O_NONBLOCK);
  Print("get job.yaml plum --output pipe");
  std::array<char, 16> bytes{};
  EXPECT_EQ(read(pipe.fd(), bytes.data(), bytes.size() - 1), 7);
  EXPECT_STREQ(bytes.data(), "plum\t2\n");

  Write("job.yaml", "input: in\nmapper: words\nreducer: count\noutput: /dev/stdout\n");
  EXPECT_TRUE(Load()->output.to_stdout);
}

TEST_F(Commands, CheckShowsTheFirstRecordsAndWritesNothing) {
  EXPECT_EQ(Print("check sales.yaml --limit 1"), "sales.csv:2: \"b,10,1\"\n    key \"b\", 10\n");
  Write("sales.csv", "shop,floor,paid\nb,ground,1\n");
  const Outcome outcome = Try("check sales.yaml");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr(R"(bad: field "floor": "ground" is not a number)"));
  EXPECT_FALSE(Exists(".refold") || Exists("totals.csv"));
}

TEST_F(Commands, ListAndHelpDescribeEverything) {
  EXPECT_THAT(Print("list"), AllOf(HasSubstr("cell_events"), HasSubstr("timepoints"),
                                   HasSubstr("dwell_time"), HasSubstr("access_log")));
  const std::string help = Print("--help");
  std::istringstream lines(help.substr(help.find("Subcommands:\n") + 13));
  int commands = 0;
  for (std::string line; std::getline(lines, line) && !line.empty();) {
    const std::string name = Words(line).at(2);
    if (name.empty()) continue;
    EXPECT_THAT(Print(name + " --help"), HasSubstr("Example:\n  refold " + name));
    ++commands;
  }
  EXPECT_GE(commands, 5);
}

TEST_F(Commands, ASecondRunWaitsAndSaysForWhom) {
  std::unique_ptr<JobStore> holder = JobStore::TryLock(Load()->state, "the first");
  Program second(path(), {"run", "job.yaml"});
  for (int tries = 0; tries < 6000 && second.err().empty(); ++tries) {
    std::this_thread::sleep_for(10ms);
  }
  EXPECT_THAT(second.err(),
              AllOf(HasSubstr("waiting for the first"), HasSubstr(std::to_string(getpid()))));
  EXPECT_FALSE(Exists("out.tsv"));
  holder.reset();
  EXPECT_EQ(second.Wait().status, 0);
  EXPECT_EQ(Read("out.tsv"), kCounts);
}

TEST_F(Commands, AJsonFieldThatNoRecordOfTodayHasIsWarnedOf) {
  Write("log.yaml", R"(input: {path: log, format: jsonl}
mapper: {type: fields, key: [User, tag, {field: rare, optional: true}]}
reducer: count)");
  Write("log/a", "{\"user\":1}\n{\"user\":2,\"tag\":3}\n");
  const auto warns = AllOf(HasSubstr("warning: log.yaml:2:30: the field \"User\" is missing"),
                           Not(HasSubstr("\"tag\"")), Not(HasSubstr("rare")));
  const Outcome first = Try("run log.yaml --json -q");
  EXPECT_EQ(first.status, 0);
  EXPECT_THAT(first.err, warns);
  EXPECT_THAT(first.out, HasSubstr("\"counters\":{}"));
  EXPECT_THAT(Try("scan log.yaml").err, warns);
  Write("log/b", "{\"User\":1}\n");
  EXPECT_EQ(Try("run log.yaml -q").err, "");
  Remove("log/b");
  EXPECT_THAT(Try("run log.yaml").err, warns);
  EXPECT_THAT(Try("run log.yaml --shards 2").err, warns);
  EXPECT_THAT(Try("run log.yaml --set input.each=items").err,
              HasSubstr("no line has an element in \"items\""));
}

// The run waits for a reader of its output, for as long as the bar takes to appear.
TEST_F(Commands, ProgressIsDrawnOnATerminalOnly) {
  EXPECT_THAT(Try("run job.yaml").err, Not(HasSubstr("\r")));
  const File terminal(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC), "a terminal");
  std::array<char, 256> text{};
  ASSERT_EQ(unlockpt(terminal.fd()), 0);
  ASSERT_EQ(ptsname_r(terminal.fd(), text.data(), text.size()), 0);
  const File screen(fs::path(text.data()), O_WRONLY | O_NOCTTY);
  ASSERT_EQ(mkfifo((path() / "pipe").c_str(), 0600), 0);
  Program run(path(), Words("run job.yaml --output pipe"), {}, &screen);

  pollfd drawn{.fd = terminal.fd(), .events = POLLIN};
  ASSERT_EQ(poll(&drawn, 1, 60'000), 1);
  text.fill(0);
  ASSERT_GT(read(terminal.fd(), text.data(), text.size() - 1), 0);
  EXPECT_THAT(text.data(), AllOf(StartsWith("\rjob: "), HasSubstr("\x1b[K")));
  const File reader(path() / "pipe", O_RDONLY | O_NONBLOCK);
  EXPECT_EQ(run.Wait().status, 0);
}

}  // namespace
}  // namespace refold
