#pragma once

#include <array>
#include <climits>
#include <cstdint>

// How the shim, inside the program, asks the test about each file system call: a Request over a
// socket, answered with an int. That is 0 to go on, kDie, or the errno to fail with.
namespace refold {

inline constexpr const char* kSocketVariable = "REFOLD_SHIM_SOCKET";
// Calls on paths that do not start with this are not asked about.
inline constexpr const char* kRootVariable = "REFOLD_SHIM_ROOT";

inline constexpr int kDie = -1;

enum class CallKind : uint8_t {
  kStat,
  kOpen,
  kCreate,
  kRead,
  kWrite,
  kSync,
  kRename,
  kLink,
  kMakeFolder,
  kRemove
};

struct Request {
  CallKind kind;
  std::array<char, PATH_MAX> path;
};

}  // namespace refold
