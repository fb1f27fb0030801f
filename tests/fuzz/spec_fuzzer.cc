// Fuzz targets for what people write: specs, times and numbers.
#include <re2/re2.h>

#include <cmath>
#include <cstdlib>

#include "jobs/fields/time_bucket.h"
#include "jobs/names.h"
#include "refold/error.h"
#include "refold/key.h"
#include "runner/spec/definition.h"
#include "runner/spec/load.h"
#include "runner/spec/settings.h"
#include "runner/spec/yaml.h"
#include "storage/base/printed_number.h"
#include "tests/fuzz/targets.h"

namespace refold {
namespace {

// A spec loads, and then so does its stored form; or it is refused as wrong usage. Nothing is run.
void CheckSpec(std::string_view text, std::string_view setting) {
  // Only the streaming target may name scripts, since it keeps their files to a folder of its own.
  if (LowerAscii(std::string(text).append(setting)).find("streaming") != text.npos) return;
  std::shared_ptr<const Job> job;
  try {
    Options spec = ParseYamlValue(std::string(text), "job.yaml");
    if (spec.kind() != Options::Kind::kMapping) return;
    spec.Set("name", Options::Scalar("job"));
    job = MakeJob(setting.empty() ? spec : WithSetting(spec, setting), ".");
  } catch (const Error& error) {
    REFOLD_CHECK(error.kind() == Error::Kind::kUsage);
    return;
  }
  REFOLD_CHECK(ReviveJob(job->definition, job->fingerprint, *job)->reducer.header ==
               job->reducer.header);
}

void CheckPlainSpec(std::string_view text, size_t /*number*/) { CheckSpec(text, ""); }

void CheckSetting(std::string_view setting, size_t /*number*/) {
  CheckSpec("{input: [a, {path: b, name: b}], mapper: {type: fields, key: 1}, reducer: count}",
            setting);
}

// What a parser remembers of earlier times must not change what it makes of the next.
void CheckTimes(const TimeParser& fresh, std::string_view lines, size_t bucket) {
  static std::array<TimeBucket, 4> buckets = {
      TimeBucket(ParseYamlValue("{every: 1h}", "")),
      TimeBucket(ParseYamlValue("{every: 7d, timezone: '+05:45'}", "")),
      TimeBucket(ParseYamlValue("{every: 3mo, timezone: America/Sao_Paulo}", "")),
      TimeBucket(ParseYamlValue("{every: 15m, timezone: Europe/Berlin}", ""))};
  TimeParser used = fresh;
  for (size_t start = 0; start < lines.size();) {
    const std::string_view text = lines.substr(start, lines.find('\n', start) - start);
    start += text.size() + 1;
    const std::optional<Moment> time = used.Parse(text);
    const std::optional<Moment> alone = TimeParser(fresh).Parse(text);
    REFOLD_CHECK(time.has_value() == alone.has_value() && (!time || (*time <=> *alone) == 0));
    REFOLD_CHECK(time ? !buckets[bucket % buckets.size()].StartOf(*time).empty()
                      : !used.WhyNot(text).empty());
  }
}

Check TimesWith(const TimeParser& parser) {
  return [parser](std::string_view lines, size_t bucket) { CheckTimes(parser, lines, bucket); };
}

Check TimesWith(const std::string& field) {
  return TimesWith(TimeParser(ParseYamlValue(field, "")));
}

// The first line is the format.
void CheckTimeFormat(std::string_view lines, size_t bucket) try {
  const std::string format(lines.substr(0, lines.find('\n')));
  CheckTimes(TimeParser(Options::Mapping().Set("time_format", Options::Scalar(format))),
             lines.substr(format.size()), bucket);
} catch (const Error& error) {
  REFOLD_CHECK(error.kind() == Error::Kind::kUsage);
}

// A number is what strtod takes it for, and stays itself when printed or made a key.
std::optional<Decimal> CheckedNumber(std::string_view text) {
  Decimal number;
  Decimal again;
  for (const char mark : {',', Decimal::kEitherMark, '.'}) {
    const bool parsed = Decimal::Parse(text, number, mark);
    REFOLD_CHECK(parsed || !WhyNotANumber(text, mark).empty());
    if (!parsed && mark == '.') return {};
  }
  const std::string printed = number.ToString();
  REFOLD_CHECK(Decimal::Parse(printed, again) && again == number);
  const double nearest = std::strtod(std::string(text).c_str(), nullptr);
  REFOLD_CHECK(std::strtod(printed.c_str(), nullptr) == nearest);
  Sum sum;
  sum.Add(number);
  REFOLD_CHECK(sum.DividedBy(1) == nearest);
  REFOLD_CHECK(!RoundNumber(printed, 2).empty());

  Key key;
  KeyReader reader(key.AddNumber(number).encoded());
  Value part;
  REFOLD_CHECK(reader.Next(part) && part.text == printed);
  return number;
}

// Keys sort as their numbers do, and taking a number out of a sum leaves no residue.
void CheckNumbers(std::string_view text, size_t cut) {
  cut = std::min(cut % 64, text.size());
  const std::optional<Decimal> a = CheckedNumber(text.substr(0, cut));
  const std::optional<Decimal> b = CheckedNumber(text.substr(cut));
  if (!a || !b) return;
  REFOLD_CHECK((Key().AddNumber(*a).encoded() <=> Key().AddNumber(*b).encoded()) == (*a <=> *b));
  Sum both;
  both.Add(*a);
  both.Add(*b);
  Buffer encoded;
  both.Encode(encoded);
  Sum rest;
  rest.AddEncoded(encoded.view());
  rest.Add({-b->coefficient, b->scale});
  REFOLD_CHECK(rest.ToString() == a->ToString());
}

// Rows keep a number from JSON as it was spelt. Spelt out, rounded or compared, it is the same one.
void CheckPrintedNumbers(std::string_view text, size_t cut) {
  static const RE2 json_number(R"(-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?)");
  const std::string first(text.substr(0, cut % 64));
  const std::string second(text.substr(first.size()));
  if (!RE2::FullMatch(first, json_number) || !RE2::FullMatch(second, json_number)) return;
  const std::string spelt_out = WithoutExponent(first);
  REFOLD_CHECK(spelt_out.find_first_of("eE") == std::string::npos);
  REFOLD_CHECK(RoundNumber(first, 2) == RoundNumber(spelt_out, 2));
  const std::strong_ordering order = ComparePrinted(first, second);
  Decimal a;
  Decimal b;
  if (!Decimal::Parse(first, a) || !Decimal::Parse(second, b)) return;
  REFOLD_CHECK(order == (a <=> b) && ComparePrinted(spelt_out, a.ToString()) == 0);
}

}  // namespace

ChecksByTarget Targets() {
  ChecksByTarget targets = {
      {"spec", {CheckPlainSpec, CheckSetting, MayRefuse([](std::string_view stored) {
                  DecodeDefinition(stored);
                })}},
      {"time",
       {TimesWith(TimeParser()), TimesWith(TimeParser::WallClock()),
        TimesWith("{time_format: epoch_ms}"),
        TimesWith("{time_format: '%b %d %H:%M:%S', year: 2012}"), CheckTimeFormat}},
      {"number", {CheckNumbers, CheckPrintedNumbers}}};
  targets.merge(CommandTargets());
  return targets;
}

}  // namespace refold
