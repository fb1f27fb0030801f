#pragma once

#include <string_view>

namespace refold {

// The text of tools/spark/driver.py, so that every program built on refold carries its own.
extern const std::string_view kSparkDriver;

}  // namespace refold
