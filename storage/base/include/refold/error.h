#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace refold {

// The one way to report a fault that is not our own bug. The message names the place, the cause
// and the fix, and is shown to the user as it is.
class Error : public std::runtime_error {
 public:
  enum class Kind : uint8_t {
    kFailure,      // exit status 1
    kUsage,        // a wrong command line or spec: exit status 2
    kInterrupted,  // asked to stop; nothing was committed
  };

  explicit Error(const std::string& message, Kind kind = Kind::kFailure)
      : std::runtime_error(message), kind_(kind) {}

  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

// "`action`: No space left on device", for an errno value.
Error SystemError(const std::string& action, int code);

// Aborts: an invariant of our own is broken. Bad input never gets here.
[[noreturn]] void InvariantFailed(const char* condition, const char* file, int line);

#define REFOLD_CHECK(condition) \
  ((condition) ? void() : ::refold::InvariantFailed(#condition, __FILE__, __LINE__))

}  // namespace refold
