#include "runner/spec/load.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "refold/error.h"
#include "refold/registry.h"
#include "runner/spec/describe.h"
#include "runner/spec/output_spec.h"
#include "tests/support/temp_folder.h"

namespace refold {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string kWordCount = "input: in\nmapper: words\nreducer: count\n";

std::string WithInput(const std::string& keys,
                      const std::string& mapper = "{type: fields, key: a}") {
  return "input: {path: in, " + keys + "}\nmapper: " + mapper + "\nreducer: count\n";
}
std::string WithMapper(const std::string& mapper) {
  return "input: in\nmapper: " + mapper + "\nreducer: count\n";
}
std::string WithKey(const std::string& key) {
  return WithMapper("{type: fields, key: " + key + "}");
}
std::string WithColumns(const std::string& columns) {
  return "input: in\nmapper: {type: fields, key: 1}\nreducer: {type: aggregate, columns: " +
         columns + "}";
}
std::string WithJoin(const std::string& options, const std::string& right_key = "id") {
  return "input:\n- {path: a, format: csv, name: a, mapper: {type: fields, key: id, value: [x, "
         "y]}}\n"
         "- {path: b, format: csv, mapper: {type: fields, key: " +
         right_key +
         ", value: [y, z]}}\n"
         "reducer: {type: join, " +
         options + "}";
}

class LoadTest : public testing::Test {
 protected:
  std::shared_ptr<const Job> Load(const std::string& text, const Overrides& overrides = {}) {
    folder_.Write("job.yaml", text);
    return LoadJob(folder_ / "job.yaml", overrides);
  }

  std::string ErrorOf(const std::string& text, const Overrides& overrides = {}) {
    try {
      Load(text, overrides);
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), Error::Kind::kUsage);
      return error.what();
    }
    return "no error";
  }

  TempFolder folder_;
};

TEST_F(LoadTest, FillsInDefaultsAndMakesPathsAbsolute) {
  const auto job = Load("input: ./x/../in/\nmapper: words\nreducer: count\noutput: out.CSV\n");
  EXPECT_EQ(job->name, "job");
  EXPECT_EQ(job->state, folder_ / ".refold/job");
  EXPECT_EQ(job->inputs.at(0).path, folder_ / "in");
  EXPECT_EQ(job->output.path, folder_ / "out.CSV");
  EXPECT_EQ(job->output.format, OutputSpec::Format::kCsv);
  EXPECT_TRUE(job->output.header);
  EXPECT_THAT(job->reducer.header, ElementsAre("key", "count"));
}

TEST_F(LoadTest, ErrorsGiveThePlaceTheCauseAndTheFix) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "job.yaml:1:1: `input` is missing"},
      {"just text", "job.yaml:1:1: expected a mapping"},
      {",", "not valid YAML"},
      {"input: in\nmapper: words\nreducer: summ",
       "job.yaml:3:10: unknown reducer \"summ\"; did you mean \"sum\"?"},
      {"\xEF\xBB\xBFinput: in\r\nmapper: wrods\r\nreducer: count",
       "job.yaml:2:9: unknown mapper \"wrods\"; did you mean \"words\"?"},
      {kWordCount + "ouptut: x",
       "job.yaml:4:1: unknown key \"ouptut\" in the spec; did you mean \"output\"?"},
      {kWordCount + "input: other", "job.yaml:4:1: the key \"input\" is given twice"},
      {kWordCount + "---\n" + kWordCount, "a second YAML document"},
      {kWordCount + "output: [a", "not valid YAML"},
      {kWordCount + "name: ../up", "job.yaml:4:7: \"../up\" cannot name a job"},
      {kWordCount + "on_bad_record: skp", "did you mean \"skip\"?"},
      {kWordCount + "output: job.yaml", "is the job's own spec"},
      {kWordCount + "output: {sort_by: -cont}",
       "job.yaml:4:19: unknown column \"cont\"; did you mean \"count\"?"},
      {kWordCount + "output: {where: {count: {gte: 1}}}", "did you mean \"gt\"?"},
      {kWordCount + "output: {limit: -1}", "expected a whole number from 0 for `limit`"},
      {kWordCount + "watch: {rescan: 5}", "expected a duration"},
      {kWordCount + "watch: {poll: 0s}", "at least 1ms"},
      {"input: in\nmapper: words\nreducer: sum", "give the mapper a `value`"},
      {"input: in\nmapper: words\nreducer: dwell_time", "only with the cell_events mapper"},
      {"input: in\nmapper: words\nreducer: join", "join needs two inputs"},
      {"input: []\nmapper: words\nreducer: count", "a job takes 1 to"},
      {WithInput("format: cvs"), "unknown value \"cvs\" for `format`"},
      {WithInput("format: csv", "{type: fields, key: 1}"), "add `header: true` or `header: false`"},
      {WithInput("format: csv, pattern: x"), "the csv format has no `pattern`"},
      {WithInput("delimiter: ~"), "in quotes"},
      {"input: in\nmapper: words\nreducer:\n  type: concat\n  terminator: |\n",
       "write \"|\" in quotes"},
      {WithInput("format: regex"), "`pattern` is missing"},
      {WithInput("encoding: klingon", "words"), "unknown encoding \"klingon\""},
      {WithInput("format: access_log", "{type: fields, key: staus}"), "status"},
      {WithMapper("{type: words, lowercas: true}"),
       "job.yaml:2:23: unknown key \"lowercas\" in the words mapper; did you mean \"lowercase\"?"},
      {WithMapper("{type: words, lowercase: maybe}"), "expected true or false"},
      {WithMapper("fields"), "job.yaml:2:9: `key` is missing"},
      {WithMapper("{type: fields, key: 1, where: {2: null}}"), "null matches nothing"},
      {WithMapper("{type: cell_events, timepoints: 17-09}"), "hours that ascend"},
      {WithMapper("{type: cell_events, timepoints: 09-25}"), "hours that ascend"},
      {WithMapper("{type: cell_events, timepoints: 24, date: 2012-02-30}"), "is not a date"},
      {WithKey("0"), "a whole number from 1"},
      {WithKey("{field: 1, extract: '('}"), "not a regular expression"},
      {WithKey("{field: 1, every: 10ms}"), "whole number of seconds"},
      {WithKey("{field: 1, timezone: Mars/Olympus}"), "unknown timezone"},
      {WithKey("{field: 1, timezone: localtime}"), "unknown timezone"},
      {WithKey("{field: 1, time_format: '%b %d %T'}"), "has no year"},
      {WithKey("{field: 1, time_format: YYYY-MM-DD}"), "strptime pattern such as"},
      {WithColumns("[summ(2)]"), "did you mean \"sum\"?"},
      {WithColumns("[sum]"), "sum needs a field"},
      {WithColumns("[p101(2)]"), "between p0 and p100"},
      {WithColumns("[share]"), "but a `where`"},
      {WithJoin("columns: [y]"), "could be \"a.y\" or \"right.y\""},
      {WithJoin("columns: [right.zz]"), "did you mean \"right.z\"?"},
      {WithJoin("how: inner", "{field: id, as: number}"),
       "key is (number), but the first input's is (text)"},
  };
  for (const auto& [spec, message] : cases) EXPECT_THAT(ErrorOf(spec), HasSubstr(message)) << spec;
}

TEST_F(LoadTest, RefusesSpecsPastTheLimits) {
  std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x]\n";
  for (int level = 1; level < 20; ++level) {
    const std::string name = "a" + std::to_string(level);
    bomb.append(name).append(": &").append(name).append(" [");
    for (int i = 0; i < 8; ++i) bomb += "*a" + std::to_string(level - 1) + ", ";
    bomb += "]\n";
  }
  const auto nested = [](size_t levels) {
    return std::string(levels, '[') + std::string(levels, ']');
  };
  EXPECT_THAT(ErrorOf(bomb), HasSubstr("with its aliases expanded"));
  EXPECT_THAT(ErrorOf("a: &a [*a]"), HasSubstr("inside what it names"));
  EXPECT_THAT(ErrorOf(nested(128)), HasSubstr("expected a mapping"));
  EXPECT_THAT(ErrorOf(nested(129)), HasSubstr("limit of 128 levels"));
  EXPECT_THAT(ErrorOf("- &a " + nested(127) + "\n- [*a]"), HasSubstr("limit of 128 levels"));
  std::string columns = "[count";
  for (int field = 1; field <= 256; ++field) columns += ", sum(" + std::to_string(field) + ")";
  EXPECT_THAT(ErrorOf(WithColumns(columns + "]")), HasSubstr("limit of 256 columns"));
  std::string full = kWordCount + "#";
  full.resize(size_t{1} << 20, 'x');
  EXPECT_EQ(ErrorOf(full), "no error");
  EXPECT_THAT(ErrorOf(full + "x"), HasSubstr("past the limit of 1 MiB"));
}

TEST_F(LoadTest, TheFingerprintCoversWhatAffectsResultsAndNothingElse) {
  const std::string base = WithInput("delimiter: \"\\t\"", "words");
  const Fingerprint fingerprint = Load(base)->fingerprint;
  for (const std::string& same : {
           std::string("# Old line ends\rinput: {path: in, delimiter: tab, format: TEXT}\rmapper: "
                       "Words\rreducer: count\routput: null"),
           base + "output: {path: o.csv, limit: 3}\nwatch: {debounce: 1s}\nstate: s\n# comment",
           WithInput("delimiter: tab, include: '*.txt', append_only: true, encoding: UTF8",
                     "words"),
           WithInput("delimiter: '\\t', format: text", "{lowercase: false, type: 'words'}"),
           std::string(
               "reducer: {type: count}\nmapper: words\ninput: [{delimiter: tab, path: /x}]"),
       }) {
    EXPECT_EQ(Load(same)->fingerprint, fingerprint) << same;
  }
  for (const std::string& other : {
           base + "on_bad_record: skip",
           WithInput("delimiter: comma", "words"),
           WithInput("delimiter: tab, encoding: gbk", "words"),
           WithInput("delimiter: tab, null_values: NULL", "words"),
           WithInput("delimiter: tab", "{type: words, lowercase: true}"),
       }) {
    EXPECT_NE(Load(other)->fingerprint, fingerprint) << other;
  }
  EXPECT_NE(Load(WithKey("1, where: {2: 7}"))->fingerprint,
            Load(WithKey("1, where: {2: '7'}"))->fingerprint);
  EXPECT_EQ(Load(WithKey("1, where: {2: a, 3: b}"))->fingerprint,
            Load(WithKey("[1], where: {3: 'b', 2: a}"))->fingerprint);
}

TEST_F(LoadTest, ReadsYamlAsPeopleWriteIt) {
  const auto job = Load(
      "input:\n- &first {path: a, null_values: [NULL, '', ~], skip_rows: 2}\n- {<<: *first, path: "
      "b}\n"
      "mapper: words\nreducer: count\noutput:\nwatch: {poll: 1.5s}\n---\n");
  EXPECT_EQ(job->inputs.at(1).path, folder_ / "b");
  EXPECT_EQ(job->inputs.at(1).format.skip_rows, 2);
  EXPECT_THAT(job->inputs.at(1).format.null_values, ElementsAre("", "NULL", "~"));
  EXPECT_TRUE(job->output.path.empty());
  EXPECT_EQ(job->watch.poll, std::chrono::milliseconds(1500));
}

TEST_F(LoadTest, ANamedFieldImpliesAHeader) {
  EXPECT_TRUE(Load(WithInput("format: csv"))->inputs.at(0).format.header);
  EXPECT_FALSE(Load(WithInput("format: csv, header: no", "{type: fields, key: [1, $file]}"))
                   ->inputs.at(0)
                   .format.header);
}

TEST_F(LoadTest, NamesColumns) {
  EXPECT_THAT(Load(WithKey("{field: 2, name: count}"))->reducer.header,
              ElementsAre("count", "count_2"));
  EXPECT_THAT(Load(WithKey("[1, $file, {field: 2, name: b}]"))->reducer.header,
              ElementsAre("key1", "file", "b", "count"));
  EXPECT_THAT(Load(WithColumns("[sum(2), {name: n, of: count}]"))->reducer.header,
              ElementsAre("key", "sum(2)", "n"));
  EXPECT_THAT(Load(WithJoin("how: left"))->reducer.header,
              ElementsAre("id", "x", "a.y", "right.y", "z"));
}

TEST_F(LoadTest, AggregatesShareColumns) {
  EXPECT_EQ(
      Load(WithColumns(
               "[count, sum(2), avg(2), min(2), median(2), p95(2), {of: share, where: {3: x}}]"))
          ->reducer.columns.size(),
      4);
}

TEST_F(LoadTest, AnOverrideThatChangesTheResultLeavesTheSpecsJobAlone) {
  const std::string spec = kWordCount + "output: out.csv";
  const auto own = Load(spec);
  const Overrides lowercase = {.settings = {"mapper.lowercase=true"}};
  for (const Overrides& overrides : {lowercase, Overrides{.input = "other"}}) {
    const auto job = Load(spec, overrides);
    EXPECT_NE(job->state, own->state);
    EXPECT_EQ(job->state, Load(spec, overrides)->state);
    EXPECT_TRUE(job->output.to_stdout);
    EXPECT_TRUE(job->output.path.empty());
    EXPECT_THAT(job->own_paths, ElementsAre(own->state, own->output.path));
  }
  EXPECT_NE(Load(spec, {.input = "a"})->state, Load(spec, {.input = "b"})->state);

  const auto placed = Load(spec, {.input = "a", .output = "o.jsonl", .state = "s"});
  EXPECT_EQ(placed->inputs.at(0).path, fs::current_path() / "a");
  EXPECT_EQ(placed->output.path, fs::current_path() / "o.jsonl");
  EXPECT_EQ(placed->output.format, OutputSpec::Format::kJsonl);
  EXPECT_EQ(placed->state, fs::current_path() / "s");

  const auto reshaped = Load(spec, {.settings = {"output.limit=3"}});
  EXPECT_EQ(reshaped->state, own->state);
  EXPECT_TRUE(reshaped->output.to_stdout);
  EXPECT_EQ(Load(spec, {.settings = {"watch.debounce=1s"}})->output.path, own->output.path);
}

TEST_F(LoadTest, SetReachesIntoListsAndShortForms) {
  const auto job =
      Load(WithJoin("how: inner"), {.settings = {"input.delimiter=|", "input.a.skip_rows=1",
                                                 "input.2.path=c", "reducer.columns=[x, z]"}});
  EXPECT_EQ(job->inputs.at(0).format.skip_rows, 1);
  EXPECT_EQ(job->inputs.at(1).format.skip_rows, std::nullopt);
  EXPECT_EQ(job->inputs.at(1).format.delimiter, "|");
  EXPECT_EQ(job->inputs.at(1).path, fs::current_path() / "c");
  EXPECT_THAT(job->reducer.header, ElementsAre("x", "z"));
  EXPECT_THAT(ErrorOf(WithJoin("how: inner"), {.input = "x"}), HasSubstr("--set input.2.path="));
  EXPECT_THAT(ErrorOf(kWordCount, {.settings = {"mapper.lowercase"}}),
              HasSubstr("expected KEY=VALUE"));
  EXPECT_THAT(ErrorOf(kWordCount, {.settings = {"mapper.splt=x"}}),
              HasSubstr("--set mapper.splt: unknown key"));
}

TEST_F(LoadTest, ChainsJobsButNotInACycle) {
  const auto reading = [](const std::string& spec, const std::string& key) {
    return "input: {job: " + spec + "}\nmapper: {type: fields, key: " + key +
           "}\nreducer: distinct";
  };
  folder_.Write("up/words.yaml", kWordCount);
  EXPECT_EQ(Load(reading("up/words.yaml", "Count"))->inputs.at(0).upstream->inputs.at(0).path,
            folder_ / "up/in");
  EXPECT_THAT(ErrorOf(reading("up/words.yaml", "cout")), HasSubstr("did you mean \"count\"?"));
  EXPECT_THAT(ErrorOf(reading("up/words.yaml", "3")), HasSubstr("there is no column 3"));
  EXPECT_THAT(ErrorOf(reading("gone.yaml", "1")), HasSubstr("job.yaml:1:14: there is no spec at"));
  folder_.Write("back.yaml", reading("job.yaml", "1"));
  EXPECT_THAT(ErrorOf(reading("back.yaml", "1")), HasSubstr("job.yaml -> back.yaml -> job.yaml"));
}

TEST_F(LoadTest, ShapesQueries) {
  const auto job = Load(kWordCount + "output: {limit: 1, decimals: 2, where: {count: 1}}");
  const OutputSpec query = QueryOutput(*job, {.sort_by = {"-count, key"}, .format = "csv"});
  ASSERT_EQ(query.sort_by.size(), 2);
  EXPECT_EQ(query.sort_by[0].column, 1);
  EXPECT_TRUE(query.sort_by[0].descending);
  EXPECT_FALSE(query.sort_by[1].descending);
  EXPECT_TRUE(query.header);
  EXPECT_EQ(query.decimals, 2);
  EXPECT_FALSE(query.limit || query.where);
  EXPECT_THROW(QueryOutput(*job, {.format = "xml"}), Error);
}

TEST_F(LoadTest, AUsersMapperIsListedCheckedAndFollowsItsFiles) {
  struct Silent : Mapper {
    Silent(const Options& options, const MapperContext& context) {
      context.depends_on(options.Required("table").Text());
    }
    void Map(const Record& /*record*/, Emitter& /*out*/) override {}
  };
  const MapperType type = {
      {"silent", "Emits nothing", {{"table", "A file"}}}, 3, kConstruct<Silent>};
  RegisterMapper(type);
  EXPECT_THROW(RegisterMapper(type), Error);
  EXPECT_THAT(DescribeAll().mappers, Contains(testing::Field(&Description::name, "silent")));

  Options spec = Options::Mapping();
  spec.Set("name", Options::Scalar("made"))
      .Set("input", Options::Scalar("in"))
      .Set("reducer", Options::Scalar("count"));
  spec.Set("mapper", Options::Mapping()
                         .Set("type", Options::Scalar("silent"))
                         .Set("table", Options::Scalar("t.txt")));
  EXPECT_THROW(MakeJob(spec, folder_.path()), Error);
  folder_.Write("t.txt", "one");
  const auto job = MakeJob(spec, folder_.path());
  EXPECT_EQ(job->state, folder_ / ".refold/made");
  EXPECT_EQ(job->fingerprint.at("mapper.version"), "3");
  folder_.Write("t.txt", "two");
  EXPECT_NE(MakeJob(spec, folder_.path())->fingerprint, job->fingerprint);
}

}  // namespace
}  // namespace refold
