#pragma once

#include <string>
#include <thread>

#include "runner/engine/monitor.h"

namespace refold {

// While it lives, draws a bar with the rate and the time left, if stderr is a terminal and the work
// takes long enough to see it.
class ProgressBar {
 public:
  ProgressBar(const std::string& label, const Monitor& monitor, bool wanted);

 private:
  std::jthread drawer_;
};

}  // namespace refold
