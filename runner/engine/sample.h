#pragma once

#include <string>
#include <vector>

#include "runner/engine/limits.h"
#include "runner/spec/job.h"

namespace refold {

struct SampledValue {
  std::string text;
  Value::Kind kind = Value::Kind::kNull;
};

struct SampledEmit {
  std::vector<SampledValue> key;
  std::vector<SampledValue> values;
};

struct SampledRecord {
  std::string path;
  uint64_t line = 0;  // 0 for what belongs to no one record
  std::string text;
  std::vector<SampledEmit> emits;
  std::string problem;
};

struct Sample {
  std::vector<SampledRecord> records;
  uint64_t files = 0;
  bool would_hold = false;
  std::vector<std::string> notices;
};

// What an update would make of the first `count` records of each input. Writes nothing.
Sample SampleRecords(const Job& job, const Limits& limits, uint64_t count);

}  // namespace refold
