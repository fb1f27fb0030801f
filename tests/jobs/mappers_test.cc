#include <cctz/time_zone.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "jobs/batch_mapper.h"
#include "jobs/fields/time_parser.h"
#include "jobs/names.h"
#include "refold/error.h"
#include "runner/input/format.h"
#include "runner/spec/load.h"
#include "runner/spec/yaml.h"

namespace refold {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Lines = std::vector<std::string>;

// Writes down "key,key=value,value" for an emit, "+NAME" for a counter and "!NAME reason" for a
// bad record. A number has a # in front.
class Recorder final : public Emitter, public RecordSink {
 public:
  explicit Recorder(Mapper& mapper) : mapper_(&mapper) {}

  void Emit(std::string_view key) override { Emit(key, std::span<const Value>()); }
  void Emit(std::string_view key, std::span<const Value> values) override {
    Emit(Key().AddText(key), values);
  }
  void Emit(const Key& key, std::span<const Value> values) override {
    WriteDown(key.encoded(), values);
  }
  void Count(std::string_view counter, int64_t /*amount*/) override {
    lines.push_back("+" + std::string(counter));
  }
  void Reject(std::string_view reason, std::string_view counter) override {
    lines.push_back("!" + std::string(counter) + " " + std::string(reason));
  }

  void Accept(std::span<const Record> records) override {
    for (const Record& record : records) mapper_->Map(record, *this);
    if (auto* const batches = dynamic_cast<BatchMapper*>(mapper_)) CheckBatch(*batches, records);
  }
  void Refuse(const Record& /*record*/, std::string_view reason,
              std::string_view counter) override {
    Reject(reason, counter);
  }

  Lines lines;

 private:
  // Every test of a mapper also shows that it makes the same of a batch.
  static void CheckBatch(BatchMapper& mapper, std::span<const Record> records) {
    Recorder together(mapper);
    EmitBatch batch;
    const size_t taken = mapper.MapBatch(records, together, batch);
    if (!together.lines.empty()) return;  // a rejection
    for (size_t i = 0; i < batch.keys.size(); ++i) {
      const size_t width = batch.values.size() / batch.keys.size();
      together.WriteDown(
          batch.keys_encoded ? batch.keys[i] : Key().AddText(batch.keys[i]).encoded(),
          std::span(batch.values).subspan(i * width, width));
    }
    Recorder apart(mapper);
    for (const Record& record : records.first(taken)) mapper.Map(record, apart);
    EXPECT_EQ(together.lines, apart.lines);
  }

  void WriteDown(std::string_view key, std::span<const Value> values) {
    Lines parts;
    Value part;
    for (KeyReader reader(key); reader.Next(part);) parts.push_back(Show(part));
    Lines shown;
    for (const Value& value : values) shown.push_back(Show(value));
    lines.push_back(Joined(parts, ",") + (shown.empty() ? "" : "=") + Joined(shown, ","));
  }

  static std::string Show(const Value& value) {
    if (value.is_null()) return "null";
    return (value.is_number() ? "#" : "") + std::string(value.text);
  }

  Mapper* mapper_;
};

// What `mapper` makes of `text`, whose fields are split at "|".
Lines Map(const std::string& mapper, std::string_view text, const std::string& path = "a.txt") {
  const Options spec = ParseYamlValue(
      "{name: t, input: {path: in, delimiter: pipe}, reducer: count, mapper: " + mapper + "}",
      "spec");
  const std::shared_ptr<const Job> job = MakeJob(spec, "/");
  const MapperInstance instance = job->inputs.front().new_mapper();
  const std::unique_ptr<Format> format = MakeFormat(job->inputs.front().format, instance.fields);
  const Buffer padded(text);
  const SourceFile file{.path = path};
  Recorder recorder(*instance.mapper);
  instance.mapper->BeginSegment(file, recorder);
  format->Read(padded.view(), format->ReadPreamble(padded.view(), true)->layout, file, recorder);
  return recorder.lines;
}

std::string Bucket(const std::string& options, std::string_view time) {
  return Joined(Map("{type: fields, key: {field: 1, " + options + "}}", time));
}

TEST(WordsTest, SplitsAtBlanksOnly) {
  const std::string long_word(200, 'w');
  EXPECT_THAT(Map("words", "  It's\ta\fdog, " + long_word + " \r\nx\vy"),
              ElementsAre("It's", "a", "dog,", long_word, "x\vy"));
}

TEST(WordsTest, SplitsAndLowersUnicode) {
  EXPECT_THAT(Map("{type: words, split: unicode, lowercase: true, value: $file}",
                  "ÉTÉ, it's 3.5 — 你好世界!"),
              ElementsAre("été=a.txt", "it's=a.txt", "3.5=a.txt", "你好=a.txt", "世界=a.txt"));
}

TEST(LinesTest, ReadsNumbersInOneForm) {
  EXPECT_THAT(Map("lines", " a b \n\nc"), ElementsAre(" a b ", "c"));
  EXPECT_THAT(Map("{type: lines, as: number}", "+5\n 007 \n-0\n1.50\n1,5"),
              ElementsAre("#5", "#7", "#0", "#1.5", HasSubstr("input.decimal")));
}

TEST(FieldsTest, BuildsKeysAndValues) {
  EXPECT_THAT(Map("{type: fields, key: [2, {field: 1, as: number}, $file], value: [{field: 1, as: "
                  "number}, 1]}",
                  "007|NA\n|\nx|y\n1"),
              ElementsAre("NA,#7,a.txt=#7,007", "null,null,a.txt=null,null",
                          HasSubstr("field 1: \"x\" is not a number"), HasSubstr("!LINESKIP")));
  EXPECT_THAT(Map("{type: fields, key: {field: 2, optional: true}}", "a\na|b"),
              ElementsAre("null", "b"));
}

TEST(FieldsTest, ExtractsTheFirstGroupOrTheMatch) {
  EXPECT_THAT(Map("{type: fields, key: [{field: 1, extract: '@(.*)'}, {field: 1, extract: '\\d+', "
                  "as: number}]}",
                  "ana07@example.com\nbo"),
              ElementsAre("example.com,#7", "null,null"));
}

TEST(FieldsTest, Filters) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"{2: 7}", "a, b"},
      {"{2: '007'}", "b"},
      {"{2: {ne: 7}}", "c"},
      {"{2: {gt: 7}}", "c"},
      {"{2: {ge: 7, lt: 10}}", "a, b"},
      {"{2: {le: '10'}}", "b, c"},
      {"{2: {in: [10, '7.0']}}", "a, c"},
      {"{1: [d, a]}", "a, d"},
      {"{2: {matches: ^0}}", "b"},
      {"{2: {not: {matches: ^0}}}", "a, c"},
      {"{2: {not: [10]}, 1: {gt: a}}", "b"},
      {"{not: {1: a, 2: 7}}", "b, c, d"},
      {"{not: {2: 7}}", "c"},
  };
  for (const auto& [where, kept] : cases) {
    EXPECT_EQ(Joined(Map("{type: fields, key: 1, where: " + where + "}", "a|7.0\nb|007\nc|10\nd|")),
              kept)
        << where;
  }
}

TEST(FieldsTest, AComparisonThatCannotBeMadeIsABadRecordOnlyWhereItMatters) {
  EXPECT_THAT(Map("{type: fields, key: 1, where: {2: {gt: 1}, 1: a}}", "a|n/a\nb|n/a"),
              ElementsAre(HasSubstr("field 2 in `where`: \"n/a\" is not a number")));
  EXPECT_THAT(Map("{type: fields, key: 1, where: {2: 1.5}}", "a|n/a\nb|1,5"),
              ElementsAre(HasSubstr("input.decimal")));
}

TEST(FieldsTest, ComparesTimesAsTimes) {
  EXPECT_THAT(Map("{type: fields, key: 1, where: {2: {ge: 2015-05-18}}}",
                  "a|17/May/2015:23:00:00 +0000\nb|17/May/2015:23:00:00 -0200\nc|2015/6/1"),
              ElementsAre("b", "c"));
}

TEST(TimeTest, ReadsEveryUnambiguousSpelling) {
  for (const char* time :
       {"2024-03-01T09:05:00", "2024-03-01 09:05", " 2024/3/1 9:05:00 ",
        "2024-03-01T09:05:00.123456789012Z", "2024-03-01 09:05:00,5", "2024-03-01T11:05:00+02:00",
        "2024-02-29 23:05:00 -1000", "2024-03-01 09:05:00 UTC", "01/Mar/2024:09:05:00 +0000",
        "Fri, 01 Mar 2024 09:05:00 GMT", "20240301T090500Z", "20240301T110500+02:00"}) {
    EXPECT_EQ(Bucket("every: 1s", time), "2024-03-01T09:05:00Z") << time;
  }
  EXPECT_EQ(Bucket("every: 1h", "2024-03-01"), "2024-03-01T00:00:00Z");
}

TEST(TimeTest, RefusesAmbiguousAndImpossibleTimes) {
  for (const char* time : {"01/02/2024", "01/02/03", "24-01-02 10:00", "1709283900", "2023-02-29",
                           "2024-03-01 24:00:00", "2024-03-01 08:61:00", "2024-03-01 10:00:00 EST",
                           "2024-03-01 10:", ":", "10:00:00"}) {
    EXPECT_THAT(Bucket("every: 1h", time), HasSubstr("set `time_format`")) << time;
  }
}

TEST(TimeTest, Buckets) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"every: 15m", "1969-12-31 23:59:59", "1969-12-31T23:45:00Z"},
      {"every: 1w", "2024-03-03 12:00", "2024-02-26T00:00:00Z"},
      {"every: 3mo", "2024-06-30", "2024-04-01T00:00:00Z"},
      {"every: 1y", "1960-06-30", "1960-01-01T00:00:00Z"},
      {"time_format: epoch", "1709283900.9", "2024-03-01T09:05:00Z"},
      {"time_format: epoch_ms", "-1", "1969-12-31T23:59:59Z"},
      {"time_format: '%d/%m/%Y %I:%M %p'", "01/02/2024 12:05 AM", "2024-02-01T00:05:00Z"},
      {"time_format: '%d.%m.%y %H:%M:%S.%f'", "01.02.24 13:05:06.250", "2024-02-01T13:05:06Z"},
      {"time_format: '%Y%m%d%H:%M:%S'", "2024020113:05:06", "2024-02-01T13:05:06Z"},
      {"time_format: '%Y%m%d %H%M %z'", "20240201 1305 +02:00", "2024-02-01T11:05:00Z"},
      {"year: 2024", "Feb 29 13:05:06", "2024-02-29T13:05:06Z"},
      {"every: 1h, timezone: '+05:30'", "2024-03-01T09:05:00Z", "2024-03-01T14:00:00+05:30"},
      {"every: 1d, timezone: Asia/Shanghai", "2024-03-01T17:00:00Z", "2024-03-02T00:00:00+08:00"},
      {"every: 1h, timezone: Asia/Shanghai", "2024-03-01 17:10:00", "2024-03-01T17:00:00+08:00"},
      {"every: 1d, timezone: Europe/Berlin", "2024-10-27T22:30:00Z", "2024-10-27T00:00:00+02:00"},
      {"every: 1h, timezone: Europe/Berlin", "2024-10-27T00:30:00Z", "2024-10-27T02:00:00+02:00"},
      {"every: 1h, timezone: Europe/Berlin", "2024-10-27T01:30:00Z", "2024-10-27T02:00:00+01:00"},
      {"every: 2h, timezone: Europe/Berlin", "2024-03-31T01:30:00Z", "2024-03-31T03:00:00+02:00"},
  };
  for (const auto& [options, time, start] : cases) {
    EXPECT_EQ(Bucket(options, time), start) << options;
  }
  EXPECT_THAT(
      Map("{type: fields, key: {field: [1, 2], every: 1h}}", "2024-03-01|09:05\n2024-03-01|"),
      ElementsAre("2024-03-01T09:00:00Z", "null"));
}

TEST(TimeTest, RememberedDaysGiveWhatCctzWrote) {
  std::mt19937_64 random(7);
  const cctz::time_zone zone = cctz::fixed_time_zone(std::chrono::minutes(-210));
  const std::array<std::string, 3> patterns = {"%Y-%m-%dT%H:%M:%S%Ez", "%d/%b/%Y:%H:%M:%S %z",
                                               "%Y/%m/%d %H:%M:%S %z"};
  TimeParser parser;
  for (int i = 0; i < 3000; ++i) {
    const auto seconds = static_cast<int64_t>(1'700'000'000 + random() % (100 * kSecondsPerDay));
    const std::string text =
        cctz::format(patterns[random() % patterns.size()],
                     cctz::time_point<cctz::seconds>(cctz::seconds(seconds)), zone);
    ASSERT_EQ(parser.Parse(text).value_or(Moment()).seconds, seconds) << text;
  }
}

TEST(CellEventsTest, PutsEventsInSlotsAndCountsTheRest) {
  using testing::StartsWith;
  EXPECT_THAT(
      Map("{type: cell_events, timepoints: 9-17, date: 2012-09-12}",
          "u|e|1|c|2012-09-12 08:59:59\nu|e|1|c|2012/09/12T09:00:00|more\nu|e|1|c|2012-09-12 "
          "17:00:00\n"
          "u|e|1|c|2012-09-13 08:00:00\nu|e|1|c|2012-09-12 08:61:00\nu|e|1|c|2012-09-12\nu|e|1|c",
          "old/POS-1"),
      ElementsAre("u,00-09=\1c", StartsWith("u,09-17="), "+OUTOFTIMESKIP", "+OUTOFTIMESKIP",
                  StartsWith("!TIMESKIP"), StartsWith("!TIMESKIP"), StartsWith("!LINESKIP")));
  EXPECT_THAT(Map("{type: cell_events, timepoints: [24]}", "u|e|c|2012-09-12 23:59:58", "NET"),
              ElementsAre("2012-09-12,u,00-24=\2c"));
  EXPECT_THROW(Map("{type: cell_events, timepoints: 24}", "x", "POS/notes.txt"), Error);
}

}  // namespace
}  // namespace refold
