#include "refold/error.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace refold {

namespace {

std::string_view RemedyFor(int code) {
  switch (code) {
    case ENOSPC:
    case EDQUOT: return "; free some space there, and run again";
    case EMFILE:
    case ENFILE: return "; allow more with `ulimit -n`, and run again";
    case EIO: return "; check the disk, and run again";
    default: return "";
  }
}

}  // namespace

Error SystemError(const std::string& action, int code) {
  return Error(
      fmt::format("{}: {}{}", action, std::generic_category().message(code), RemedyFor(code)));
}

void InvariantFailed(const char* condition, const char* file, int line) {
  fmt::print(stderr, "refold: internal error at {}:{}: {}\n", file, line, condition);
  std::abort();
}

}  // namespace refold
