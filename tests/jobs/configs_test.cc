// The specs in configs/, on their samples and on public data.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>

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
    std::vector<std::string> arguments = {"run", spec};
    if (job->inputs.front().upstream) {  // read from the file that the join has written
      arguments.insert(arguments.end(), {"--set", "input={path: out/orders.csv, format: csv}",
                                         "--output", job->output.path});
    }
    EXPECT_EQ(Print(arguments), "");
    EXPECT_EQ(workspace_.Read(job->output.path.string()), output);
  }
  for (const std::string& spec : specs_)
    EXPECT_TRUE(expected.contains(spec)) << spec << " has no test";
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

// The digests are those of DuckDB 1.5's answers to the same questions.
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
reducer: join
output: joined.csv)");
  Print({"run", "joined.yaml"});
  workspace_.Write("job.yaml", R"(
input: {path: joined.csv, format: csv}
mapper: {type: fields, key: name}
reducer: {type: aggregate, columns: [count]})");
  EXPECT_EQ(DigestOf(Print({"run", "job.yaml", "--output", "-"})).Hex(),
            "57bf2352a9df7225fae7c37e344fdad3");
}

}  // namespace
}  // namespace refold
