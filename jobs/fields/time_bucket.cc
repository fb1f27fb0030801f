#include "jobs/fields/time_bucket.h"

#include <cctz/civil_time.h>

#include "storage/base/text.h"

namespace refold {
namespace {

constexpr cctz::civil_second kEpoch(1970, 1, 1, 0, 0, 0);
constexpr int64_t kSecondsPerWeek = 7 * kSecondsPerDay;
constexpr int64_t kFirstMonday = 4 * kSecondsPerDay;
constexpr int kPrintedBits = 14;

using Instant = cctz::time_point<cctz::seconds>;

// "3mo" or "1y" in months; 0 for any other unit.
int64_t Months(const Options& every) {
  const std::string text = every.Text("");
  const size_t unit = text.ends_with("mo") ? 2 : text.ends_with('y') ? 1 : 0;
  const std::string amount = text.substr(0, text.size() - unit);
  if (unit == 0 || amount.find_first_not_of("0123456789") != std::string::npos) return 0;
  return Options::Scalar(amount, every.place()).Integer(0, 1, 100) * (unit == 1 ? 12 : 1);
}

cctz::time_zone LoadZone(const Options& timezone) {
  const std::string name = timezone.Text("UTC");
  cctz::time_zone zone;
  Instant midnight;
  if (cctz::parse("%Ez", name, cctz::utc_time_zone(), &midnight)) {
    return cctz::fixed_time_zone(-midnight.time_since_epoch());
  }
  // cctz also takes paths and "localtime", with which results would depend on the machine.
  const bool portable = name != "localtime" && !name.starts_with('/') &&
                        name.find_first_of(".:") == std::string::npos;
  if (!portable || !cctz::load_time_zone(name, &zone)) {
    timezone.Fail("unknown timezone " + Quoted(name) +
                  "; use an offset such as +08:00, or a name from tzdata such as Europe/Berlin");
  }
  return zone;
}

}  // namespace

TimeBucket::TimeBucket(const Options& field)
    : months_(Months(field["every"])),
      zone_(LoadZone(field["timezone"])),
      is_utc_(zone_ == cctz::utc_time_zone()) {
  if (months_ != 0) return;
  const int64_t milliseconds = field["every"].Duration(std::chrono::seconds(1)).count();
  if (milliseconds == 0 || milliseconds % 1000 != 0) {
    field["every"].Fail("`every` must be a whole number of seconds, at least 1s");
  }
  seconds_ = milliseconds / 1000;
}

int64_t TimeBucket::FloorOnWallClock(int64_t seconds) const {
  if (months_ != 0) {
    const cctz::civil_month first(kEpoch);
    const int64_t month = cctz::civil_month(kEpoch + seconds) - first;
    return cctz::civil_second(first + FloorTo(month, months_)) - kEpoch;
  }
  const int64_t origin = seconds_ % kSecondsPerWeek == 0 ? kFirstMonday : 0;
  return origin + FloorTo(seconds - origin, seconds_);
}

int64_t TimeBucket::StartInZone(const Moment& time) const {
  const Instant instant = time.absolute ? Instant(cctz::seconds(time.seconds))
                                        : cctz::convert(kEpoch + time.seconds, zone_);
  const int64_t wall_clock = cctz::convert(instant, zone_) - kEpoch;
  const auto start = zone_.lookup(kEpoch + FloorOnWallClock(wall_clock));
  // When clocks go back, the repeated hour is a bucket of its own, but the day stays one.
  const bool second_time = months_ == 0 && seconds_ <= kSecondsPerHour && start.post <= instant;
  if (start.kind == cctz::time_zone::civil_lookup::SKIPPED) {
    return start.trans.time_since_epoch().count();
  }
  return (second_time ? start.post : start.pre).time_since_epoch().count();
}

std::string_view TimeBucket::StartOf(const Moment& time) {
  const int64_t start = is_utc_ ? FloorOnWallClock(time.seconds) : StartInZone(time);
  if (printed_.empty()) printed_.resize(size_t{1} << kPrintedBits);
  Printed& printed =
      printed_[static_cast<uint64_t>(start) * 0x9E3779B97F4A7C15 >> (64 - kPrintedBits)];
  if (printed.start != start) {
    printed.start = start;
    printed.text = cctz::format(is_utc_ ? "%E4Y-%m-%dT%H:%M:%SZ" : "%E4Y-%m-%dT%H:%M:%S%Ez",
                                Instant(cctz::seconds(start)), zone_);
  }
  return printed.text;
}

}  // namespace refold
