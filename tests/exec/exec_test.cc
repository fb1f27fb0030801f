
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <random>
#include <thread>

#include "refold/error.h"
#include "tests/support/archives.h"
#include "tests/support/workspace.h"

namespace refold {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

constexpr std::string_view kWords =
    "echo \"$mapreduce_map_input_file\" >> started\n"
    "exec awk '{ for (i = 1; i <= NF; i++) print $i \"\\t1\" }'\n";
constexpr std::string_view kSums = R"(tee -a fed | awk -F '\t' '
  NR > 1 && $1 != key { print key "\t" sum; sum = 0 }
  { key = $1; sum += $2; print "reporter:counter:sums,lines,1" > "/dev/stderr" }
  END { print key "\t" sum }')";

std::string Spec(const std::string& mapper = "", const std::string& reducer = "") {
  return "input: in\noutput: out.tsv\nmapper: {type: exec, command: [sh, map.sh], " + mapper +
         "}\nreducer: {type: exec, command: [sh, reduce.sh], " + reducer + "}\n";
}

struct Scripted : Workspace {
  explicit Scripted(const std::string& spec = Spec(), std::string_view mapper = kWords,
                    std::string_view reducer = kSums)
      : Workspace(spec) {
    Write("map.sh", mapper);
    Write("reduce.sh", reducer);
  }

  // What the scripts noted since the last call.
  std::string Take(std::string_view name) const {
    std::string text = Exists(name) ? Read(name) : "";
    Write(name, "");
    return text;
  }

  std::string Failure() const {
    try {
      const UpdateReport report = Run();
      return report.held.empty() ? "none" : report.held.front();
    } catch (const Error& error) {
      return error.what();
    }
  }
};

std::string Repeated(std::string_view text, size_t times) {
  std::string all;
  for (size_t i = 0; i < times; ++i) all += text;
  return all;
}

bool Eventually(const std::function<bool()>& condition) {
  for (int i = 0; i < 3000 && !condition(); ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return condition();
}

bool IsRunning(const std::string& pid) {
  std::string stat;
  std::getline(std::ifstream("/proc/" + std::to_string(std::stoi(pid)) + "/stat"), stat);
  return !stat.empty() && stat.find(") Z ") == std::string::npos;
}

TEST(Exec, StartsTheMapperOnlyForChangedFiles) {
  const Scripted job;
  job.Write("in/a", "pear plum\n");
  job.Write("in/b", "plum\n");
  EXPECT_THAT(job.Run().counters, ElementsAre(Pair("sums.lines", 3)));
  EXPECT_EQ(job.Read("out.tsv"), "pear\t1\nplum\t2\n");
  job.Take("started");
  job.Take("fed");
  job.Write("in/b", "plum\n");
  EXPECT_EQ(job.Run().bytes_mapped, 0);
  EXPECT_EQ(job.Take("fed"), "");

  job.Append("in/b", "fig\n");
  EXPECT_EQ(job.Run().keys_changed, 1);
  EXPECT_EQ(job.Take("started"), "in/b\n");
  EXPECT_EQ(job.Take("fed"), "fig\t1\npear\t1\nplum\t1\nplum\t1\n");
  job.Remove("in/a");
  const UpdateReport report = job.Run();
  EXPECT_THAT(report.counters, ElementsAre(Pair("sums.lines", 2)));
  EXPECT_EQ(report.keys_total, 2);
  EXPECT_EQ(job.Take("started"), "");
  EXPECT_EQ(job.Read("out.tsv"), "fig\t1\nplum\t1\n");
  job.Remove("in/b");
  EXPECT_EQ(job.Run().keys_total, 0);
  EXPECT_EQ(job.Read("out.tsv"), "");
}

TEST(Exec, OneProcessSeesAWholeFileOfAnySize) {
  Scripted job(Spec(), "wc -l", "cat");
  job.options.limits = TinyLimits();
  job.Write("in/a.gz", Gzip(Repeated("some line\n\n", 500) + "open"));
  job.Write("in/empty", "");
  EXPECT_EQ(job.Run().records_mapped, 1001);
  EXPECT_EQ(job.Output(), "0\t\n1001\t\n");
  EXPECT_THAT(job.Refold({"inspect", "why", "job.yaml", "1001"}).out, HasSubstr("in/a.gz"));
}

TEST(Exec, AnOpenLineWaitsWithoutHidingItsFile) {
  Scripted job(Spec(), "wc -l", "cat");
  job.Write("in/a", "one\ntwo\n");
  job.Run();
  job.Append("in/a", "thr");
  job.options.intake.leave_open_line = [](const auto&, const auto&) { return true; };
  EXPECT_EQ(job.Run().bytes_mapped, 0);
  EXPECT_EQ(job.Output(), "2\t\n");
}

TEST(Exec, LinesPassAsTheyAre) {
  const Scripted job(Spec(), "cat; printf 'p\\r\\nq\\rr'", "cat");
  job.Write("in/a", "b\tx\ty\r\n\ra\xE9\nb\t\\t");
  job.Run();
  EXPECT_EQ(job.Output(), "\t\na\xE9\t\nb\tx\ty\nb\t\\t\np\t\nq\t\nr\t\n");
}

TEST(Exec, ARenameReachesAScriptThatMayReadTheName) {
  const Scripted job(Spec(), "cat >/dev/null; echo \"$mapreduce_map_input_file\"", "cat");
  job.Write("in/a", "x\n");
  job.Run();
  job.Rename("in/a", "in/b");
  job.Run();
  EXPECT_EQ(job.Output(), "in/b\t\n");
  job.Rename("in", "moved");
  job.Write("job.yaml", "input: moved" + Spec().substr(Spec().find('\n')));
  job.Run();
  EXPECT_EQ(job.Output(), "moved/b\t\n");

  const Scripted blind(Spec("file_name: false"));
  blind.Write("in/a", "x\n");
  blind.Run();
  blind.Rename("in/a", "in/b");
  EXPECT_EQ(blind.Run().bytes_mapped, 0);
}

TEST(Exec, PerLineAndPerKeyDoOnlyTheWorkOfTheChange) {
  const Scripted job(Spec("per_line: true", "per_key: true"), kWords,
                     "tee -a fed | uniq -c | awk '{ print $2 \"\\t\" $1 }'");
  job.Write("in/a", "pear plum fig\n");
  job.Run();
  job.Take("fed");
  job.Append("in/a", "plum\n");
  const UpdateReport report = job.Run();
  EXPECT_EQ(report.bytes_mapped, 5);
  EXPECT_EQ(report.keys_reduced, 1);
  EXPECT_EQ(job.Take("fed"), "plum\t1\nplum\t1\n");
  EXPECT_EQ(job.Refold({"get", "job.yaml", "plum", "--json"}).out,
            "{\"key\":\"plum\",\"value\":2}\n");
}

TEST(Exec, EveryModeFollowsARandomHistory) {
  for (const std::string& spec : {Spec(), Spec("per_line: true", "per_key: true")}) {
    Scripted job(spec);
    job.options.limits = TinyLimits();
    std::mt19937 random(7);  // NOLINT(cert-msc*): the test must repeat
    std::map<std::string, std::vector<std::string>> files;
    for (int step = 0; step < 12; ++step) {
      const std::string name = "in/" + std::to_string(random() % 3);
      std::vector<std::string>& words = files[name];
      if (random() % 3 == 0) words.clear();
      for (size_t left = random() % 150; left > 0; --left) {
        words.push_back("w" + std::to_string(random() % 200));
      }
      std::string text;
      for (const std::string& word : words) text += word + '\n';
      job.Write(name, text);

      std::map<std::string, int> counts;
      int lines = 0;
      for (const auto& [file, all] : files) {
        for (const std::string& word : all) ++counts[word];
        lines += static_cast<int>(all.size());
      }
      std::string expected;
      for (const auto& [word, count] : counts) {
        expected += word + '\t' + std::to_string(count) + '\n';
      }
      const UpdateReport report = job.Run();
      ASSERT_EQ(job.Read("out.tsv"), expected) << spec << step;
      EXPECT_EQ(report.keys_total, counts.size());
      EXPECT_THAT(report.counters, ElementsAre(Pair("sums.lines", lines)));
    }
    const Outcome verified = job.Refold({"verify", "job.yaml"});
    EXPECT_EQ(verified.status, 0) << verified.out << verified.err;
  }
}

TEST(Exec, AWholeStreamKeepsItsOrderAndAnswersQueries) {
  const Scripted job(Spec(), "cat", "sort -k2,2nr | cut -f1");
  job.Write("in/a", "a\t1\nb\t2\nc\t3\n");
  job.Run();
  EXPECT_EQ(job.Read("out.tsv"), "c\t\nb\t\na\t\n");
  job.Write("in/a", "a\t9\nb\t2\nc\t3\n");
  EXPECT_EQ(job.Run().keys_changed, 0);
  EXPECT_EQ(job.Read("out.tsv"), "a\t\nc\t\nb\t\n");
  EXPECT_EQ(job.Refold({"get", "job.yaml", "b"}).out, "b\t\n");
  EXPECT_EQ(job.Refold({"scan", "job.yaml", "--limit", "2"}).out, "a\t\nc\t\n");
  EXPECT_EQ(job.Refold({"scan", "job.yaml", "--from", "b"}).out, "b\t\nc\t\n");
}

TEST(Exec, MixesWithBuiltIns) {
  const Scripted sums(
      "input: {path: in, format: csv, header: true}\non_bad_record: skip\nreducer: sum\n"
      "mapper: {type: exec, command: [tr, ',', \"\\t\"]}\n");
  sums.Write("in/a", "name,n\na,1.5\nb,x\na,2\n");
  EXPECT_EQ(sums.Run().skipped_records, 1);
  EXPECT_EQ(sums.Output(), "a\t3.5\n");
  EXPECT_THAT(sums.Refold({"check", "job.yaml"}).out, HasSubstr("key \"a\" -> \"1.5\""));

  const Scripted sorted(
      "input: in\nmapper: {type: fields, key: {field: 1, as: number}, value: 2}\n"
      "reducer: {type: exec, command: [cat], per_key: true}\n");
  sorted.Write("in/a", "10 x\n9 y\n10 z\n");
  sorted.Run();
  EXPECT_EQ(sorted.Output(), "9\ty\n10\tx\n10\tz\n");
}

TEST(Exec, EditingAScriptOrWhatItReadsRebuilds) {
  const Scripted job(Spec("depends_on: [lib]"));
  job.Write("lib/table", "1");
  job.Write("in/a", "x\n");
  job.Run();
  job.Append("map.sh", "\n");
  EXPECT_EQ(job.Run().rebuilt_because, "mapper file map.sh changed");
  job.Write("lib/table", "2");
  EXPECT_EQ(job.Run().rebuilt_because, "mapper file table changed");
  job.Write("job.yaml", Spec("depends_on: [lib], timeout: 1h"));
  EXPECT_EQ(job.Run().rebuilt_because, "");
}

TEST(Exec, AFileRewrittenUnderItsMapperIsReadAgain) {
  Scripted job(Spec(),
               "read -r first; [ -e once ] || { touch once; tr a b < in/a > new; "
               "cat new > in/a; }; cut -c1 | uniq",
               "cat");
  job.options.limits.segment_bytes = 4096;
  job.Write("in/a", Repeated(std::string(99, 'a') + '\n', 8000));
  EXPECT_THAT(job.Run().held, ElementsAre());
  EXPECT_EQ(job.Output(), "b\t\n");
}

TEST(Exec, AScriptThatGoesWrongCommitsNothing) {
  const std::vector<std::pair<std::string, std::string>> faults = {
      {"echo partial; echo last words >&2; exit 3", "exited with status 3"},
      {"echo last words >&2; kill -9 $$", "was killed by signal 9"},
      {"head -n 1; echo last words >&2", "stopped reading early"},
      {"echo last words >&2; sleep 600", "timed out"},
      {"yes \"$(printf '%01000d' 0) last words\" >&2", "to stderr"}};
  for (const bool in_mapper : {true, false}) {
    for (const auto& [fault, cause] : faults) {
      const std::string script = "[ -e broken ] || exec cat\n" + fault;
      Scripted job(Spec(), in_mapper ? script : "cat", in_mapper ? "cat" : script);
      job.Write("in/a", "good\n");
      job.Run();
      if (cause == "timed out") {
        job.Write("job.yaml", in_mapper ? Spec("timeout: 1s") : Spec("", "timeout: 1s"));
      }
      job.Write("broken", "");
      job.Write("in/a", Repeated(std::string(999, 'x') + '\n', 600));
      EXPECT_THAT(job.Failure(), AllOf(HasSubstr(cause), HasSubstr("last words")));
      EXPECT_EQ(job.Output(), "good\t\n") << fault;
    }
  }
}

TEST(Exec, MuchOutputOnEveryPipeDoesNotDeadlock) {
  const Scripted job(Spec(), "while read -r line; do echo \"$line\"; echo \"$line\" >&2; done",
                     "wc -l");
  job.Write("in/a", Repeated(std::string(999, 'x') + '\n', 800));
  job.Run();
  EXPECT_EQ(job.Output(), "800\t\n");
}

TEST(Exec, APerKeyScriptMustKeepItsWord) {
  for (const char* reducer : {"cat; echo 'total\t2'", "sort -r"}) {
    Scripted job(Spec("", "per_key: true"), "cat", reducer);
    job.options.limits.threads = 1;
    job.Write("in/a", "a\nb\n");
    EXPECT_THAT(job.Failure(), HasSubstr("remove `per_key: true`"));
    EXPECT_FALSE(job.Exists("out.tsv"));
  }
}

TEST(Exec, AWrongCommandIsNamed) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"[no-such-program]", "there is no program"},
      {"sh map.sh", "write a list"},
      {"[./map.sh]", "chmod +x"},
      {"[]", "is empty"},
      {"[cat], depends_on: [gone]", "cannot read \"gone\""}};
  for (const auto& [command, cause] : cases) {
    const Scripted job("input: in\nreducer: count\nmapper: {type: exec, command: " + command + "}");
    EXPECT_THAT(job.Failure(), AllOf(HasSubstr("job.yaml:3:"), HasSubstr(cause)));
  }
}

TEST(Exec, NoDescendantOutlivesRefold) {
  // A script gets its first line once refold has finished starting it.
  constexpr std::string_view kHang =
      "read line; sleep 600 & echo $! > pid.tmp; mv pid.tmp pid; wait";
  for (const int signal : {SIGKILL, SIGTERM}) {
    for (const bool in_mapper : {true, false}) {
      const Scripted job(Spec(), in_mapper ? kHang : "cat", kHang);
      job.Write("in/a", "x\n");
      Program program(job.path(), {"run", "job.yaml"});
      ASSERT_TRUE(Eventually([&] { return job.Exists("pid"); }));
      ASSERT_TRUE(IsRunning(job.Read("pid")));
      program.Signal(signal);
      EXPECT_NE(program.Wait().status, 0);
      EXPECT_TRUE(Eventually([&] { return !IsRunning(job.Read("pid")); }));
    }
  }
}

TEST(Exec, AProcessLeftBehindIsEnded) {
  const Scripted job(Spec(), "sleep 600 & echo $! > pid; cat", "cat");
  job.Write("in/a", "x\n");
  job.Run();
  EXPECT_EQ(job.Output(), "x\t\n");
  EXPECT_TRUE(Eventually([&] { return !IsRunning(job.Read("pid")); }));
}

}  // namespace
}  // namespace refold
