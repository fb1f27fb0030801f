#pragma once

#include <cctz/time_zone.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jobs/fields/time_parser.h"
#include "refold/options.h"

namespace refold {

// Turns a time into the ISO 8601 start of its bucket. Buckets follow the wall clock of the zone:
// a day starts at local midnight, however long it is.
class TimeBucket {
 public:
  // Reads a field's `every` and `timezone`.
  explicit TimeBucket(const Options& field);

  // Valid until the next call.
  std::string_view StartOf(const Moment& time);

 private:
  struct Printed {
    std::optional<int64_t> start;
    std::string text;
  };

  int64_t FloorOnWallClock(int64_t seconds) const;
  int64_t StartInZone(const Moment& time) const;

  int64_t seconds_ = 1;  // the length of a bucket,
  int64_t months_ = 0;   // unless this is set
  cctz::time_zone zone_;
  bool is_utc_ = true;
  std::vector<Printed> printed_;  // by a hash of the start
};

}  // namespace refold
