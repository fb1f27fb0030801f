#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "storage/base/text.h"
#include "tests/support/workspace.h"

namespace refold {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Words Flags(std::string_view line) {
  const std::vector<std::string_view> words = SplitAtAny(line, " ");
  return {words.begin(), words.end()};
}

struct Streaming : Workspace {
  Outcome Run(const Words& flags) const {
    return Refold(Flags("streaming -input in -output out") + flags);
  }

  Words Parts(const Words& flags) const {
    const Outcome outcome = Run(flags);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_TRUE(Exists("out/_SUCCESS"));
    Words parts;
    for (std::string name = "out/part-00000"; Exists(name); ++name.back())
      parts.push_back(Read(name));
    return parts;
  }

  // The files that a mapper was started for since the last call.
  std::string Started() const {
    std::string names = Exists("started") ? Read("started") : "";
    Write("started", "");
    std::erase(names, '\n');
    std::ranges::sort(names);
    return names;
  }
};

constexpr std::string_view kComparator =
    "-D mapreduce.job.output.key.comparator.class="
    "org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator";

struct Case {
  std::string mapper;
  Words flags;
  // At first, and after an add, an edit and a delete.
  std::vector<Words> parts;
};

TEST(Streaming, ClassicJobsFollowAnAddAnEditAndADelete) {
  const std::vector<Words> counts = {{"1\t1\n20\t1\n3\t1\nx\t2\ny\t1\n"},
                                     {"1\t1\n20\t1\n3\t1\n5\t1\nx\t3\ny\t1\n"},
                                     {"1\t1\n20\t1\n3\t1\n5\t1\n7\t1\nx\t3\ny\t2\n"},
                                     {"1\t1\n5\t1\n7\t1\nx\t1\ny\t2\n"}};
  const std::vector<Case> cases = {
      {"python3 map.py", {"-reducer", "python3 reduce.py"}, counts},
      {"awk -f map.awk", {"-reducer", "awk -f reduce.awk"}, counts},
      {"awk -f map.awk",
       {"-combiner", "awk -f reduce.awk", "-reducer", "awk -f reduce.awk"},
       counts},
      {"awk -f map.awk", {"-reducer", "awk -f reduce.awk", "--per-key", "--per-line"}, counts},
      {"tr ' ' '\\t'",
       Flags(kComparator) +
           Flags("-D stream.num.map.output.key.fields=2 -numReduceTasks 2 -reducer cat "
                 "-partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner "
                 "-Dmapreduce.partition.keypartitioner.options=-k1,1") +
           Words{"-D", "mapreduce.partition.keycomparator.options=-k1,1 -k2,2nr"},
       {{"x\t20\t\nx\t3\t\n", "y\t1\t\n"},
        {"x\t20\t\nx\t5\t\nx\t3\t\n", "y\t1\t\n"},
        {"x\t20\t\nx\t5\t\nx\t3\t\n", "y\t7\t\ny\t1\t\n"},
        {"x\t5\t\n", "y\t7\t\ny\t1\t\n"}}},
      {"cat",
       Flags("-numReduceTasks 0"),
       {{"x 3\t\nx 20\t\n", "y 1\t\n"},
        {"x 3\t\nx 20\t\n", "y 1\t\n", "x 5\t\n"},
        {"x 3\t\nx 20\t\n", "y 7\t\ny 1\t\n", "x 5\t\n"},
        {"y 7\t\ny 1\t\n", "x 5\t\n"}}},
      {"cat",
       {"-reducer", "awk '{ total += $2 } END { print total }'"},
       {{"24\t\n"}, {"29\t\n"}, {"36\t\n"}, {"13\t\n"}}}};
  for (const Case& one : cases) {
    SCOPED_TRACE(one.mapper + ' ' + one.flags[1]);
    const Streaming job;
    job.Write("noted.sh", "basename \"$mapreduce_map_input_file\" >> started; exec \"$@\"");
    job.Write(
        "map.py",
        "import sys\nfor line in sys.stdin:\n  for word in line.split(): print(word + '\\t1')\n");
    job.Write("reduce.py",
              "import itertools, sys\npairs = (line.split('\\t') for line in sys.stdin)\n"
              "for word, group in itertools.groupby(pairs, lambda pair: pair[0]):\n"
              "  print(word, sum(int(count) for _, count in group), sep='\\t')\n");
    job.Write("map.awk", R"({ for (i = 1; i <= NF; i++) print $i "\t1" })");
    job.Write("reduce.awk", R"(NR > 1 && $1 != key { print key "\t" sum; sum = 0 }
                               { key = $1; sum += $2 } END { print key "\t" sum })");
    size_t step = 0;
    const auto check = [&](const std::string& started) {
      EXPECT_EQ(job.Parts(Words{"-mapper", "sh noted.sh " + one.mapper} + one.flags),
                one.parts[step++]);
      EXPECT_EQ(job.Started(), started);
    };
    job.Write("in/a", "x 3\nx 20\n");
    job.Write("in/b", "y 1\n");
    check("ab");
    job.Write("in/c", "x 5\n");
    check("c");
    job.Write("in/b", "y 7\ny 1\n");
    check("b");
    job.Remove("in/a");
    check("");
  }
}

// The inputs and results are those of the two examples in Hadoop's own guide.
TEST(Streaming, AgreesWithHadoopsGuide) {
  const Streaming job;
  job.Write("in/a", "11.12.1.2\n11.14.2.3\n11.11.4.1\n11.12.1.1\n11.14.2.2\n");
  const Words fields = Flags(
      "-mapper cat -D stream.map.output.field.separator=. -D stream.num.map.output.key.fields=4 "
      "-D map.output.key.field.separator=.");
  EXPECT_THAT(job.Parts(fields + Flags(kComparator) +
                        Flags("-D mapreduce.partition.keycomparator.options=-k2,2nr")),
              ElementsAre("11.14.2.3\t\n11.14.2.2\t\n11.12.1.2\t\n11.12.1.1\t\n11.11.4.1\t\n"));
  EXPECT_THAT(
      job.Parts(fields + Flags("-partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner "
                               "-D mapred.text.key.partitioner.options=-k1,2 -numReduceTasks 5")),
      testing::UnorderedElementsAre("11.11.4.1\t\n", "11.12.1.1\t\n11.12.1.2\t\n",
                                    "11.14.2.2\t\n11.14.2.3\t\n", "", ""));
}

TEST(Streaming, ComparatorOptions) {
  const std::vector<std::tuple<std::string, std::string, std::string>> cases = {
      {"-n", "10 9 -2 -10 0.5 .25 x -0 007 -1.5", "-10 -2 -1.5 x -0 .25 0.5 007 9 10"},
      {"-nr", "1 123456789012345678901234567890123456789012 2e9",
       "123456789012345678901234567890123456789012 2e9 1"},
      {"-r", "a ab b", "b ab a"},
      {"-k 2", "a,z b,y,2 c d,y,1", "c d,y,1 b,y,2 a,z"},
      {"-r -k2,2", "c a,y b,z", "b,z a,y c"},
      {"-k1.2,1.2 -k1,1r", "ab ba cb", "ba cb ab"}};
  for (auto [options, lines, sorted] : cases) {
    const Streaming job;
    std::ranges::replace(lines, ' ', '\n');
    job.Write("in/a", lines);
    const Words parts =
        job.Parts(Flags(kComparator) + Flags("-mapper cat -D map.output.key.field.separator=,") +
                  Words{"-D", "mapred.text.key.comparator.options=" + options});
    ASSERT_EQ(parts.size(), 1);
    EXPECT_EQ(SplitAtAny(parts[0], "\t\n"), SplitAtAny(sorted, " ")) << options;
  }
}

TEST(Streaming, PartitionsAsHadoopDoes) {
  const Streaming job;
  job.Write("in/a", "a\nb\nc\né\n");
  // As text, "a" hashes to 31 + 97, and "é" to (31 - 61) * 31 - 87; as strings, to 97 and 233.
  EXPECT_THAT(job.Parts(Flags("-mapper cat -numReduceTasks 3")),
              ElementsAre("b\t\n", "c\t\n", "a\t\né\t\n"));
  EXPECT_THAT(job.Parts(Flags("-mapper cat -D mapred.reduce.tasks=2 -partitioner "
                              "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner")),
              ElementsAre("b\t\n", "a\t\nc\t\né\t\n"));
}

TEST(Streaming, ShipsFilesAndTellsScriptsOfTheJob) {
  const Streaming job;
  job.Write("in/a", "x\n");
  job.Write("tables/one", "first");
  job.Write("bin/map.sh",
            "#!/bin/sh\ncat >/dev/null; echo reporter:counter:g,c,2 >&2\n"
            "echo \"$(cat table),$A,$my_option,$mapreduce_task_ismap,$map_input_file\"");
  const Words flags = Flags("-D my.option=1 -files bin/map.sh,tables/one#table -mapper map.sh") +
                      Words{"-cmdenv", "A=b c", "-D", "stream.map.output.field.separator=,"};
  const std::string rest = "\tb c,1,true,file:" + (job / "in/a").string() + '\n';
  EXPECT_THAT(job.Parts(flags), ElementsAre("first" + rest));
  const Outcome tuned = job.Run(flags + Flags("--json -D mapreduce.map.memory.mb=512 -verbose"));
  EXPECT_THAT(tuned.out, HasSubstr("\"bytes_mapped\":0,"));
  EXPECT_THAT(tuned.out, HasSubstr("\"counters\":{\"g.c\":2}"));
  job.Write("tables/one", "other");
  EXPECT_THAT(job.Parts(flags), ElementsAre("other" + rest));
}

TEST(Streaming, AShippedScriptNeedsNoExecuteBitByAnyOfItsPaths) {
  const Streaming job;
  job.Write("in/a", "x\n");
  job.Write("map.sh", "#!/bin/sh\ntr x y");
  job.Write("bin/map.sh", "#!/bin/sh\ntr x z");
  const std::map<std::string, std::string> parts = {{"./map.sh", "y\t\n"},
                                                    {job / "map.sh", "y\t\n"},
                                                    {"bin/map.sh", "z\t\n"},
                                                    {job / "bin/map.sh", "z\t\n"}};
  for (const auto& [script, part] : parts) {
    EXPECT_THAT(job.Parts({"-file", script, "-mapper", script}), ElementsAre(part)) << script;
  }
}

TEST(Streaming, AStateElsewhereOutlastsTheOutputDirectory) {
  const Streaming job;
  job.Write("in/a", "x\n");
  const Words flags = Flags("-mapper cat --state kept --json");
  EXPECT_THAT(job.Parts(flags), ElementsAre("x\t\n"));
  std::filesystem::remove_all(job / "out");
  EXPECT_THAT(job.Run(flags).out, HasSubstr("\"bytes_mapped\":0,"));
  EXPECT_THAT(job.Parts(flags), ElementsAre("x\t\n"));
}

TEST(Streaming, ACombinerRunsOncePerFile) {
  const Streaming job;
  job.Write("in/a", "x\ny\nx\n");
  job.Write("in/b", "x\n");
  EXPECT_THAT(job.Parts(Flags("-mapper cat -combiner uniq")), ElementsAre("x\t\nx\t\ny\t\n"));
}

TEST(Streaming, LooksAfterItsOutputDirectory) {
  const Streaming job;
  job.Write("in/a", "x\n");
  job.Write("out/part-00000", "precious");
  EXPECT_THAT(job.Run(Flags("-mapper cat")).err, HasSubstr("was left alone"));
  EXPECT_EQ(job.Read("out/part-00000"), "precious");

  job.Remove("out/part-00000");
  EXPECT_THAT(job.Parts(Flags("-mapper cat")), ElementsAre("x\t\n"));
  job.Write("out/part-00000", "altered");
  EXPECT_THAT(job.Parts(Flags("-mapper cat")), ElementsAre("x\t\n"));
  for (const char* broken : {"-mapper false", "-mapper cat -reducer false"}) {
    const Outcome outcome = job.Run(Flags(broken));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("exited with status 1"));
    EXPECT_EQ(job.Read("out/part-00000"), "x\t\n");
  }

  for (int run = 0; run < 2; ++run) {
    EXPECT_EQ(job.Refold(Flags("streaming -input in -output in/out -mapper cat")).status, 0);
    EXPECT_EQ(job.Read("in/out/part-00000"), "x\t\n");
  }
}

TEST(Streaming, RefusesWhatItCannotFollow) {
  const std::map<std::string, std::string> cases = {
      {"-reducer cat", "-mapper is required"},
      {"-maper cat", "did you mean \"-mapper\""},
      {"-mapper", "needs a value"},
      {"-mapper cat -reducer aggregate", "not supported"},
      {"-mapper cat -partitioner com.example.Mine", "not supported"},
      {"-mapper cat -inputformat org.apache.hadoop.mapred.SequenceFileInputFormat",
       "not supported"},
      {"-mapper cat -archives a.zip", "unpack"},
      {"-mapper cat -D mapred.output.compress=true", "not supported"},
      {"-mapper cat -numReduceTasks many", "numReduceTasks"},
      {"-mapper cat -file gone.py", "there is no file"},
      {"-mapper cat -input hdfs:///logs", "not a local path"},
      {"-mapper cat -input out", "is in the output directory"},
      {"-mapper cat -D mapred.text.key.comparator.options=-k2x " + std::string(kComparator),
       "cannot read the key"}};
  const Streaming job;
  for (const auto& [flags, cause] : cases) {
    const Outcome outcome = job.Run(Flags(flags));
    EXPECT_EQ(outcome.status, 2) << flags;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_FALSE(job.Exists("out"));
  }
}

}  // namespace
}  // namespace refold
