#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tests/faults/trial.h"

namespace refold {

// Work for a fault to strike.
struct Scenario {
  std::string name;
  Invocation invocation;
  std::function<void(Trial&)> prepare;
  // A call that shows that the work took the path that it is meant to take.
  CallKind telling_kind;
  std::string telling_suffix;
  // Without one, the seed chooses.
  std::optional<ModelJob> job;
  // For work that makes more than the state and the output file. It checks that, and removes it.
  std::function<void(const Trial&, bool reported)> expect_rest_whole;
};

const std::vector<Scenario>& Scenarios();

}  // namespace refold
