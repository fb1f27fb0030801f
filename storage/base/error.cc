#include "refold/error.h"

#include <fmt/core.h>

#include <cstdlib>
#include <system_error>

namespace refold {

Error SystemError(const std::string& action, int code) {
  return Error(action + ": " + std::generic_category().message(code));
}

void InvariantFailed(const char* condition, const char* file, int line) {
  fmt::print(stderr, "refold: internal error at {}:{}: {}\n", file, line, condition);
  std::abort();
}

}  // namespace refold
