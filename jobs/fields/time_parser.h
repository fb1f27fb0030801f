#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "refold/options.h"

namespace refold {

inline constexpr int64_t kSecondsPerHour = 3600;
inline constexpr int64_t kSecondsPerDay = 24 * kSecondsPerHour;

// Rounds down, also below zero.
inline int64_t FloorTo(int64_t value, int64_t step) {
  const int64_t rest = value % step;
  return value - rest - (rest < 0 ? step : 0);
}

// A time in the years 1000 to 9999.
struct Moment {
  int64_t seconds = 0;  // since 1970: in UTC if `absolute`, else on a wall clock in no zone
  int32_t nanos = 0;
  bool absolute = false;

  friend std::strong_ordering operator<=>(const Moment& a, const Moment& b) {
    return a.seconds != b.seconds ? a.seconds <=> b.seconds : a.nanos <=> b.nanos;
  }
};

// Reads times. cctz takes half a microsecond for one, so it is asked once per day: the clock is
// cut out of the text, and what the rest means is remembered.
class TimeParser {
 public:
  // Every spelling that can mean only one thing.
  TimeParser();
  // As a field's `time_format` and `year` say.
  explicit TimeParser(const Options& field);
  // "2012-09-12 08:30:00", or with / or T, and no zone.
  static TimeParser WallClock();

  std::optional<Moment> Parse(std::string_view text);
  // The cause and the fix for text that Parse refused.
  std::string WhyNot(std::string_view text) const;

 private:
  void UsePattern(const Options& time_format, bool has_year);
  std::optional<Moment> ParseEpoch(std::string_view text) const;
  std::optional<Moment> ParseWhole(const std::string& text);
  std::optional<Moment> Recall();

  std::string declared_;               // the spec's time_format
  std::vector<std::string> patterns_;  // empty for the usual ones
  size_t last_pattern_ = 0;
  std::string year_;        // goes before the text
  int64_t per_second_ = 0;  // of an epoch format
  bool cuts_clock_ = true;

  std::string day_;  // the text being read, with its clock at midnight
  std::string last_day_;
  std::optional<Moment> last_midnight_;
  std::unordered_map<std::string, std::optional<Moment>> midnights_;
};

}  // namespace refold
