#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "storage/database.h"

namespace refold {

struct ChecksumReport {
  uint64_t files = 0;
  uint64_t bytes = 0;
  std::vector<std::string> failures;  // each names its file
};

// Checks every block of every table file. The logs were checked when a database was opened.
// `check_stop` throws to give up.
ChecksumReport VerifyChecksums(const std::vector<const Database*>& databases,
                               const std::function<void()>& check_stop);

}  // namespace refold
