#pragma once

#include <cstdint>
#include <string>

#include "refold/decimal.h"
#include "refold/options.h"

namespace refold {

// One entry of aggregate's `columns`: "p95(bytes)", or a mapping with `of`.
struct Measure {
  enum class Function : uint8_t {
    kCount,
    kShare,
    kSum,
    kAverage,
    kMin,
    kMax,
    kCountDistinct,
    kMedian,
    kPercentile,
  };

  explicit Measure(const Options& entry);

  // The nearest rank of `percent` among `count` values, from 1.
  int64_t Rank(int64_t count) const;

  Function function = Function::kCount;
  std::string name;
  Options field;  // absent for a count of records
  Options where;
  bool as_text = false;
  Decimal percent;
};

}  // namespace refold
