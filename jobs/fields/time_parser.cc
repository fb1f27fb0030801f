#include "jobs/fields/time_parser.h"

#include <cctz/civil_time.h>
#include <cctz/time_zone.h>
#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "refold/decimal.h"
#include "storage/base/powers_of_ten.h"
#include "storage/base/text.h"

namespace refold {
namespace {

constexpr size_t kLongestTime = 128;
constexpr size_t kRememberedDays = 20'000;
constexpr int32_t kNanosPerSecond = 1'000'000'000;
constexpr int64_t kYear1000 = -30'610'224'000;
constexpr int64_t kYear10000 = 253'402'300'800;

// No text fits two of them with different results, so their order does not matter.
const std::vector<std::string>& UsualPatterns() {
  static const std::vector<std::string> patterns = [] {
    std::vector<std::string> all;
    for (const char* date : {"%Y-%m-%d", "%Y/%m/%d", "%d/%b/%Y", "%Y.%m.%d", "%d-%b-%Y", "%d %b %Y",
                             "%a, %d %b %Y", "%b %d, %Y"}) {
      all.emplace_back(date);
      for (const char* clock : {"T%H:%M:%S", " %H:%M:%S", ":%H:%M:%S", "T%H:%M", " %H:%M"}) {
        for (const char* zone : {"", " %Ez"})
          all.push_back(fmt::format("{}{}{}", date, clock, zone));
      }
    }
    all.insert(all.end(), {"%E4Y%m%dT%H%M%S", "%E4Y%m%dT%H%M%S%Ez"});
    return all;
  }();
  return patterns;
}

bool IsDigit(char letter) { return letter >= '0' && letter <= '9'; }

// The hour of a clock: the one or two digits before a colon. Empty if there is no clock.
std::span<char> FindHour(std::string& text) {
  constexpr size_t kYearDigits = 4;
  for (size_t colon = text.find(':'); colon != std::string::npos;
       colon = text.find(':', colon + 1)) {
    size_t start = colon;
    while (start > 0 && IsDigit(text[start - 1])) --start;
    const char before = start > 0 ? text[start - 1] : ' ';
    if (colon - start == kYearDigits && before == '/') continue;  // an access log's year
    const bool is_offset = before == '+' || before == '-';
    if (colon - start > 2 || is_offset) break;
    return {text.data() + start, colon - start};
  }
  return {};
}

// Takes H:MM[:SS[.fraction]] out of `text`, and leaves midnight in its place. Gives midnight if
// there is none, and nothing if it is impossible.
std::optional<Moment> CutClock(std::string& text) {
  // The string's final NUL stops this at the end.
  const auto part_at = [](const char* at) {
    return *at == ':' && IsDigit(at[1]) && IsDigit(at[2]);
  };
  const auto take = [](char* digit) { return std::exchange(*digit, '0') - '0'; };

  const std::span<char> hour_digits = FindHour(text);
  if (hour_digits.empty()) return Moment{};
  int hour = 0;
  for (char& digit : hour_digits) hour = hour * 10 + take(&digit);
  char* at = hour_digits.data() + hour_digits.size();
  if (!part_at(at)) return std::nullopt;
  const int minute = take(at + 1) * 10 + take(at + 2);
  at += 3;
  const bool has_seconds = part_at(at);
  const int second = has_seconds ? take(at + 1) * 10 + take(at + 2) : 0;
  if (hour > 23 || minute > 59 || second > 59) return std::nullopt;

  Moment clock{.seconds = hour * kSecondsPerHour + int64_t{minute} * 60 + second};
  if (has_seconds && (at[3] == '.' || at[3] == ',') && IsDigit(at[4])) {
    const char* end = at + 4;
    for (int32_t unit = kNanosPerSecond / 10; IsDigit(*end); ++end, unit /= 10) {
      clock.nanos += (*end - '0') * unit;
    }
    text.erase(static_cast<size_t>(at + 3 - text.data()), static_cast<size_t>(end - at - 3));
  }
  return clock;
}

std::optional<int64_t> ParseInZone(const std::string& pattern, const std::string& text,
                                   const cctz::time_zone& zone) {
  cctz::time_point<cctz::seconds> time;
  if (!cctz::parse(pattern, text, zone, &time)) return std::nullopt;
  return time.time_since_epoch().count();
}

// A year of two digits must not pass for one of the first century.
bool InRange(Int128 seconds) { return seconds >= kYear1000 && seconds < kYear10000; }

}  // namespace

TimeParser::TimeParser() = default;

TimeParser::TimeParser(const Options& field) : declared_(field["time_format"].Text("")) {
  const bool has_year = field["year"].present();
  if (has_year) year_ = fmt::format("{} ", field["year"].Integer(0, 1000, 9999));
  if (declared_ == "epoch" || declared_ == "epoch_ms") {
    per_second_ = declared_ == "epoch" ? 1 : 1000;
  } else if (has_year && declared_.empty()) {
    patterns_ = {"%Y %b %d %H:%M:%S"};
  } else if (!declared_.empty() && declared_ != "iso8601") {
    UsePattern(field["time_format"], has_year);
  }
  if (has_year && patterns_.empty()) field["year"].Fail("these times have a year; remove `year`");
}

void TimeParser::UsePattern(const Options& time_format, bool has_year) {
  std::string pattern = declared_;
  if (pattern.find('%') == std::string::npos) {
    time_format.Fail(
        "unknown time_format " + Quoted(pattern) +
        "; use iso8601, epoch, epoch_ms or a strptime pattern such as \"%d/%m/%Y %H:%M\"");
  }
  if (pattern.find("%Z") != std::string::npos) {
    time_format.Fail("%Z is ambiguous; write the zone's letters as they stand, and set `timezone`");
  }
  // cctz has no %f, its %z takes no colon, and its %Y any number of digits, which spoils %Y%m%d.
  for (const auto& [usual, in_cctz] :
       {std::pair{"%S.%f", "%E*S"}, {"%S,%f", "%E*S"}, {"%z", "%Ez"}, {"%Y", "%E4Y"}}) {
    const size_t at = pattern.find(usual);
    if (at != std::string::npos) pattern.replace(at, std::string_view(usual).size(), in_cctz);
  }

  // A time that is written and read back shows what the pattern holds.
  constexpr int kProbeHour = 14;
  const cctz::time_zone utc = cctz::utc_time_zone();
  const auto probe = cctz::convert(cctz::civil_second(2001, 11, 13, kProbeHour, 15, 16), utc);
  std::string sample = cctz::format(pattern, probe, utc);
  const std::optional<int64_t> whole = ParseInZone(pattern, sample, utc);
  if (!whole) time_format.Fail(Quoted(declared_) + " is not a strptime pattern that can be read");
  const bool pattern_has_year = *whole > 365 * kSecondsPerDay;
  if (pattern_has_year == has_year) {
    time_format.Fail(has_year ? "this time_format has a year; remove `year`"
                              : "this time_format has no year; add %Y to it, or set `year`");
  }
  const std::optional<Moment> clock = CutClock(sample);
  cuts_clock_ = clock && clock->seconds / kSecondsPerHour == kProbeHour &&
                ParseInZone(pattern, sample, utc) == *whole - clock->seconds;
  patterns_ = {has_year ? "%Y " + pattern : pattern};
}

TimeParser TimeParser::WallClock() {
  TimeParser parser;
  parser.patterns_ = {"%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S", "%Y/%m/%d %H:%M:%S",
                      "%Y/%m/%dT%H:%M:%S"};
  return parser;
}

std::optional<Moment> TimeParser::Parse(std::string_view text) {
  if (per_second_ != 0) return ParseEpoch(text);
  if (text.size() > kLongestTime) return std::nullopt;
  day_.assign(text);
  const std::optional<Moment> clock = cuts_clock_ ? CutClock(day_) : Moment{};
  if (!clock) return std::nullopt;
  if (day_ != last_day_) {
    last_day_ = day_;
    last_midnight_ = Recall();
  }
  if (!last_midnight_) return std::nullopt;
  return Moment{last_midnight_->seconds + clock->seconds, clock->nanos, last_midnight_->absolute};
}

std::optional<Moment> TimeParser::Recall() {
  if (midnights_.size() >= kRememberedDays) midnights_.clear();
  const auto [entry, is_new] = midnights_.try_emplace(day_);
  // cctz would stop at a NUL, and take the text before it for the whole.
  if (is_new && day_.find('\0') == std::string::npos) entry->second = ParseWhole(year_ + day_);
  return entry->second;
}

std::optional<Moment> TimeParser::ParseWhole(const std::string& text) {
  static const cctz::time_zone elsewhere = cctz::fixed_time_zone(std::chrono::hours(1));
  const bool usual = patterns_.empty();
  if (usual && (text.ends_with(" UTC") || text.ends_with(" GMT"))) {
    return ParseWhole(text.substr(0, text.size() - 3) + "Z");
  }
  const std::vector<std::string>& patterns = usual ? UsualPatterns() : patterns_;
  for (size_t tried = 0; tried < patterns.size(); ++tried) {
    const size_t index = (last_pattern_ + tried) % patterns.size();
    const auto seconds = ParseInZone(patterns[index], text, cctz::utc_time_zone());
    if (!seconds || !InRange(*seconds)) continue;
    last_pattern_ = index;
    return Moment{.seconds = *seconds,
                  .absolute = ParseInZone(patterns[index], text, elsewhere) == seconds};
  }
  return std::nullopt;
}

std::optional<Moment> TimeParser::ParseEpoch(std::string_view text) const {
  Decimal number;
  if (!Decimal::Parse(text, number) || number.scale > 18) return std::nullopt;
  const Int128 unit = static_cast<Int128>(kPowersOfTen[number.scale]) * per_second_;
  Int128 seconds = number.coefficient / unit;
  if (seconds * unit > number.coefficient) --seconds;
  if (!InRange(seconds)) return std::nullopt;
  return Moment{.seconds = static_cast<int64_t>(seconds), .absolute = true};
}

std::string TimeParser::WhyNot(std::string_view text) const {
  if (declared_.empty()) {
    return Quoted(text) +
           " is not a time that can be read in only one way; set `time_format` to epoch, epoch_ms"
           " or a strptime pattern such as \"%d/%m/%Y %H:%M\"";
  }
  return fmt::format("{} is not a time in the time_format {}; correct one of them", Quoted(text),
                     Quoted(declared_));
}

}  // namespace refold
