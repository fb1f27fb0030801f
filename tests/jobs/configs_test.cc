// The specs in configs/, on their samples and on public data.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <sstream>

#include "storage/base/hash.h"
#include "tests/support/workspace.h"

namespace refold {
namespace {

namespace fs = std::filesystem;

const fs::path kSource = REFOLD_SOURCE_DIR;
const fs::path kRealData = kSource / "../shared/real-data";

// A workspace with a copy of configs/, without what earlier runs left there.
class ConfigsTest : public testing::Test {
 protected:
  ConfigsTest() {
    fs::copy(kSource / "configs/samples", workspace_ / "samples", fs::copy_options::recursive);
    for (const fs::path& spec : fs::directory_iterator(kSource / "configs")) {
      if (spec.extension() != ".yaml") continue;
      fs::copy(spec, workspace_.path());
      specs_.push_back(spec.filename());
    }
  }

  std::string Print(const std::vector<std::string>& arguments) const {
    const Outcome outcome = workspace_.Refold(arguments);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }

  Workspace workspace_;
  std::vector<std::string> specs_;
};

TEST_F(ConfigsTest, EachWritesTheRightOutputForItsSample) {
  const std::map<std::string, std::string> expected = {
      {"wordcount.yaml",
       "and\t1\nfalls\t1\nfull\t1\nhill\t1\nis\t1\nnever\t1\non\t1\nrain\t1\nriver\t2\nruns\t2\nsea"
       "\t2\nthe\t5\nto\t2\n"},
      {"callers.yaml", "112\t5550101|5550103|5550101|\n5550199\t5550102|5550104|\n"},
      {"dedupe.yaml", "2024-03-01 apples\n2024-03-02 pears\n2024-03-03 plums\n"},
      {"sort.yaml", "1\t-7\n2\t2.5\n3\t5\n4\t32\n5\t32\n6\t654\n7\t1000\n"},
      {"average.yaml", "ana\t82.0\nbo\t82.66666666666667\nchen\t85.5\n"},
      {"dwell.yaml",
       "2012-09-12|001010000000001|cell-a|00-09|45.0\n2012-09-12|001010000000001|cell-b|00-09|15."
       "0\n"
       "2012-09-12|001010000000002|cell-a|09-17|12.5\n2012-09-12|001010000000002|cell-c|09-17|30."
       "0\n"
       "2012-09-13|001010000000001|cell-a|17-24|50.0\n"},
      {"access-log.yaml",
       "hour,requests,errors,clients,p95_bytes\n2024-03-01T09:00:00Z,4,0.25,3,2048\n2024-03-01T10:"
       "00:00Z,2,0.0,1,1900\n"},
      {"top-pages.yaml", "/\t3\n/docs\t2\n/login\t1\n"},
      {"inverted-index.yaml",
       "rain\tb.txt:2\nrises\tb.txt:1\nriver\ta.txt:1;b.txt:1\nruns\ta.txt:1\nsea\ta.txt:1\nthe\ta."
       "txt:2;b.txt:1\nto\ta.txt:1\n"},
      {"orders.yaml",
       "customer_id,order_id,amount,name,city\n007,1001,19.90,\"Mill, "
       "North\",Lyon\n007,1003,100,\"Mill, North\",Lyon\n"
       "012,1002,5.25,Harbour Cafe,Porto\n031,1004,42.10,Corner Books,Lyon\n"},
      {"grandparents.yaml",
       "grandchild,grandparent\nana,dara\nana,emil\ngus,dara\ngus,emil\nana,fay\n"},
      {"sales-by-city.yaml", "city,orders,sales\nLyon,3,162\nPorto,1,5.25\n"},
  };
  for (const auto& [spec, output] : expected) {
    SCOPED_TRACE(spec);
    const std::shared_ptr<const Job> job = workspace_.Load(spec);
    EXPECT_EQ(Print({"run", spec}), "");
    EXPECT_EQ(workspace_.Read(job->output.path.string()), output);
  }
  for (const std::string& spec : specs_) {
    EXPECT_TRUE(expected.contains(spec)) << spec << " has no test";
  }
}

TEST_F(ConfigsTest, AnOverrideNeitherReadsNorChangesTheSpecsOwnOutput) {
  workspace_.Write("job.yaml",
                   "input: in\nmapper: words\nreducer: count\noutput: in/out.tsv\nstate: in/state");
  workspace_.Write("in/a.txt", "Plum plum");
  Print({"run", "job.yaml"});
  EXPECT_EQ(Print({"run", "job.yaml", "--set", "mapper.lowercase=true"}), "plum\t2\n");
  EXPECT_EQ(workspace_.Read("in/out.tsv"), "Plum\t1\nplum\t1\n");
  EXPECT_EQ(workspace_.Run().bytes_mapped, 0);
}

std::vector<std::string> Split(const std::string& text, char delimiter) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, delimiter);) parts.push_back(part);
  return parts;
}

// See tests/data/hadoop-answers/README.md.
class HadoopTest : public ConfigsTest {
 protected:
  struct Answers {
    std::string ours;
    std::string hadoops;
  };

  // Compares the counters itself.
  Answers RunBoth(const std::string& job, std::vector<std::string> arguments = {}) const {
    const fs::path data = kSource / "tests/data/hadoop-answers" / job;
    std::string counters;
    if (const fs::path file = data / "hadoop-counters.txt"; fs::exists(file)) {
      for (const std::string& line : Split(workspace_.Read(file.string()), '\n'))
        counters +=
            (counters.empty() ? "\"" : ",\"") + Split(line, '=')[0] + "\":" + Split(line, '=')[1];
    }
    arguments.insert(arguments.begin(), {"run", job + ".yaml", "--input", data / "input",
                                         "--output", "ours", "--json"});
    EXPECT_THAT(Print(arguments), testing::HasSubstr("\"counters\":{" + counters + "}")) << job;
    return {workspace_.Read("ours"), workspace_.Read((data / "hadoop-output.txt").string())};
  }

  // Rows end in a number, after `separator`.
  static void ExpectNear(const std::vector<std::string>& ours,
                         const std::vector<std::string>& hadoops, char separator) {
    ASSERT_EQ(ours.size(), hadoops.size());
    for (size_t i = 0; i < ours.size(); ++i) {
      const size_t number = hadoops[i].rfind(separator) + 1;
      ASSERT_EQ(ours[i].substr(0, number), hadoops[i].substr(0, number));
      const double expected = std::stod(hadoops[i].substr(number));
      EXPECT_NEAR(std::stod(ours[i].substr(number)), expected, 1e-5 * std::abs(expected))
          << ours[i];
    }
  }

  static std::vector<std::string> Sorted(std::vector<std::string> items) {
    std::ranges::sort(items);
    return items;
  }
};

TEST_F(HadoopTest, WordCountAndSort) {
  for (const char* job : {"wordcount", "sort"}) {
    const Answers answers = RunBoth(job);
    EXPECT_EQ(answers.ours, answers.hadoops);
  }
}

TEST_F(HadoopTest, Callers) {
  const auto rows = [](const std::string& text) {
    std::vector<std::pair<std::string, std::vector<std::string>>> all;
    for (const std::string& row : Split(text, '\n'))
      all.emplace_back(Split(row, '\t').at(0), Sorted(Split(Split(row, '\t').at(1), '|')));
    return all;
  };
  const Answers answers = RunBoth("callers");
  EXPECT_EQ(rows(answers.ours), rows(answers.hadoops));
  EXPECT_EQ(answers.ours.size(), answers.hadoops.size());
}

TEST_F(HadoopTest, Dedupe) {
  const Answers answers = RunBoth("dedupe");
  std::string with_tabs;
  for (const std::string& row : Split(answers.ours, '\n')) with_tabs += row + "\t\n";
  EXPECT_EQ(with_tabs, answers.hadoops);
}

TEST_F(HadoopTest, AverageAndDwellTime) {
  const Answers means = RunBoth("average");
  ExpectNear(Split(means.ours, '\n'), Split(means.hadoops, '\n'), '\t');
  const Answers stays = RunBoth("dwell", {"--set", "mapper.date=2012-09-12"});
  ExpectNear(Sorted(Split(stays.ours, '\n')), Sorted(Split(stays.hadoops, '\n')), '|');
}

// Unless they say otherwise, the digests are those of DuckDB 1.5's answers to the same questions.
class RealDataTest : public ConfigsTest {
 protected:
  void SetUp() override {
    if (!fs::exists(kRealData)) GTEST_SKIP() << kRealData << " is absent";
    fs::create_directory_symlink(kRealData, workspace_ / "data");
  }

  std::string DigestOfRun(const std::string& spec, const std::string& input) const {
    return DigestOf(Print({"run", spec, "--input", input})).Hex();
  }
};

TEST_F(RealDataTest, TheBookHasTheWordCountsOfHadoop) {
  Print({"run", "wordcount.yaml", "--input", "data/prose/pride-and-prejudice.txt", "--output",
         "book"});
  const std::string command = "sha256sum '" + (workspace_ / "book").string() + "'";
  FILE* const sum = popen(command.c_str(), "r");
  ASSERT_NE(sum, nullptr);
  std::string digest(64, ' ');
  digest.resize(std::fread(digest.data(), 1, digest.size(), sum));
  pclose(sum);
  EXPECT_EQ(digest, "b725ed18944a85645f5c1d4116481977b31cac77e7a03e6018b21088eb1d2544");
}

TEST_F(RealDataTest, AccessLogReportAndTopPages) {
  EXPECT_EQ(DigestOfRun("access-log.yaml", "data/logs/access.log"),
            "cc402ac1e194a57d20d0468d0618d8e3");
  EXPECT_EQ(DigestOfRun("top-pages.yaml", "data/logs/access.log"),
            "4cb869b9fd4b2df5f57de14eafb72f65");
}

TEST_F(RealDataTest, ElevationsPerCountry) {
  workspace_.Write("job.yaml", R"(
input: {path: in, format: csv}
mapper: {type: fields, key: iso_country}
reducer:
  type: aggregate
  columns: [count, sum(elevation_ft), avg(elevation_ft), min(elevation_ft), max(elevation_ft),
            count_distinct(type), p90(elevation_ft)]
output: {format: csv, header: false})");
  EXPECT_EQ(DigestOfRun("job.yaml", "data/csv/navaids.csv"), "2c47a359e5bec1380deabfed8b99adf5");
}

TEST_F(RealDataTest, NavaidsPerCountryName) {
  workspace_.Write("joined.yaml", R"(
input:
- {path: data/csv/navaids.csv, format: csv, mapper: {type: fields, key: iso_country, value: id}}
- {path: data/csv/countries.csv, format: csv, mapper: {type: fields, key: code, value: name}}
reducer: join)");
  workspace_.Write("job.yaml", R"(
input: {job: joined.yaml}
mapper: {type: fields, key: name}
reducer: {type: aggregate, columns: [count]})");
  EXPECT_EQ(DigestOf(Print({"run", "job.yaml", "--output", "-"})).Hex(),
            "57bf2352a9df7225fae7c37e344fdad3");
}

}  // namespace
}  // namespace refold
