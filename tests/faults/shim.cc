// Loaded into the program with LD_PRELOAD, it stands between libc and both RocksDB and our own
// code. It decides nothing: see supervisor.h.
#undef _FORTIFY_SOURCE

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string_view>

#include "tests/faults/protocol.h"

namespace refold {
namespace {

int supervisor = -1;
const char* root = nullptr;
std::mutex one_at_a_time;

__attribute__((constructor)) void Connect() {
  const char* socket = std::getenv(kSocketVariable);
  if (socket == nullptr) return;
  root = std::getenv(kRootVariable);
  supervisor = std::atoi(socket);
  // The program's own children are left alone.
  fcntl(supervisor, F_SETFD, FD_CLOEXEC);
  unsetenv(kSocketVariable);
}

// One call, on `name` in the open folder or file `fd`. No other is made while it lasts, so the test
// always finds the disk at rest.
class Permit {
 public:
  Permit(CallKind kind, int fd, const char* name = "") {
    if (supervisor < 0) return;
    const int saved_errno = errno;
    Request request{kind, {}};
    Resolve(fd, name, request);
    if (std::string_view(request.path.data()).starts_with(root)) {
      turn_ = std::unique_lock(one_at_a_time);
      if (TEMP_FAILURE_RETRY(send(supervisor, &request, sizeof request, 0)) <= 0 ||
          TEMP_FAILURE_RETRY(recv(supervisor, &answer_, sizeof answer_, 0)) <= 0) {
        answer_ = kDie;
      }
    }
    errno = saved_errno;
  }

  bool asked() const { return turn_.owns_lock(); }
  bool granted() const { return answer_ == 0; }
  int Refuse() const {
    if (answer_ == kDie) kill(getpid(), SIGKILL);
    errno = answer_;
    return -1;
  }

 private:
  static void Resolve(int fd, const char* name, Request& request) {
    char* const path = request.path.data();
    if (name[0] != '/' && fd != AT_FDCWD) {
      std::array<char, 32> link{};
      std::snprintf(link.data(), link.size(), "/proc/self/fd/%d", fd);
      if (readlink(link.data(), path, PATH_MAX - 2) > 0 && name[0] != 0) {
        path[std::strlen(path)] = '/';
      }
    }
    std::strncat(path, name, PATH_MAX - 1 - std::strlen(path));
  }

  std::unique_lock<std::mutex> turn_;
  int answer_ = 0;
};

template <typename Function>
Function* Next(Function* /*ours*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

#define REAL(function) ::refold::Next(function, #function)

template <typename Function, typename... Arguments>
auto Forward(const Permit& permit, Function* real, Arguments... arguments) {
  using Result = decltype(real(arguments...));
  if (permit.granted()) return real(arguments...);
  const int failure = permit.Refuse();
  if constexpr (std::is_pointer_v<Result>) {
    return Result();
  } else {
    return Result(failure);
  }
}

int Open(int folder, const char* path, int flags, va_list more) {
  const bool creates = (flags & O_CREAT) != 0;
  const bool has_mode = creates || (flags & O_TMPFILE) == O_TMPFILE;
  return Forward({has_mode ? CallKind::kCreate : CallKind::kOpen, folder, path}, REAL(openat),
                 folder, path, flags, has_mode ? va_arg(more, mode_t) : 0);
}

// The test keeps its own account of what is durable, so the disk need not be waited for.
int Sync(int fd, int (*real)(int)) {
  const Permit permit(CallKind::kSync, fd);
  return permit.asked() && permit.granted() ? 0 : Forward(permit, real, fd);
}

}  // namespace
}  // namespace refold

using refold::CallKind;
using refold::Forward;
using refold::Permit;

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

int open(const char* path, int flags, ...) {
  va_list more;
  va_start(more, flags);
  const int fd = refold::Open(AT_FDCWD, path, flags, more);
  va_end(more);
  return fd;
}

int openat(int folder, const char* path, int flags, ...) {
  va_list more;
  va_start(more, flags);
  const int fd = refold::Open(folder, path, flags, more);
  va_end(more);
  return fd;
}

int mkostemp(char* path, int flags) {
  return Forward({CallKind::kCreate, AT_FDCWD, path}, REAL(mkostemp), path, flags);
}

char* mkdtemp(char* path) noexcept {
  return Forward({CallKind::kMakeFolder, AT_FDCWD, path}, REAL(mkdtemp), path);
}

// A script's pipes count as open files.
int pipe2(int ends[2], int flags) noexcept {  // NOLINT(*-c-arrays): as libc declares it
  return Forward({CallKind::kOpen, AT_FDCWD, refold::root}, REAL(pipe2), ends, flags);
}

DIR* opendir(const char* path) {
  return Forward({CallKind::kOpen, AT_FDCWD, path}, REAL(opendir), path);
}

int statx(int folder, const char* path, int flags, unsigned mask, struct statx* found) noexcept {
  return Forward({CallKind::kStat, folder, path}, REAL(statx), folder, path, flags, mask, found);
}

ssize_t pread(int fd, void* out, size_t size, off_t offset) {
  return Forward({CallKind::kRead, fd}, REAL(pread), fd, out, size, offset);
}

// How RocksDB reads its logs and its manifest.
size_t fread_unlocked(void* out, size_t size, size_t count, FILE* stream) {
  const Permit permit(CallKind::kRead, fileno(stream));
  if (permit.granted()) return REAL(fread_unlocked)(out, size, count, stream);
  stream->_flags |= _IO_ERR_SEEN;
  permit.Refuse();
  return 0;
}

// A write that fails, or that a kill cuts short, leaves half of its bytes.
ssize_t write(int fd, const void* bytes, size_t size) {
  const Permit permit(CallKind::kWrite, fd);
  const ssize_t written = REAL(write)(fd, bytes, permit.granted() ? size : size / 2);
  return permit.granted() ? written : permit.Refuse();
}

// How std::filesystem copies a file.
ssize_t sendfile(int to, int from, off_t* offset, size_t size) noexcept {
  return Forward({CallKind::kWrite, to}, REAL(sendfile), to, from, offset, size);
}

int fsync(int fd) { return refold::Sync(fd, REAL(fsync)); }

int fdatasync(int fd) { return refold::Sync(fd, REAL(fdatasync)); }

int rename(const char* from, const char* to) noexcept {
  return Forward({CallKind::kRename, AT_FDCWD, to}, REAL(rename), from, to);
}

int link(const char* from, const char* to) noexcept {
  return Forward({CallKind::kLink, AT_FDCWD, to}, REAL(link), from, to);
}

int mkdir(const char* path, mode_t mode) noexcept {
  return Forward({CallKind::kMakeFolder, AT_FDCWD, path}, REAL(mkdir), path, mode);
}

int unlink(const char* path) noexcept {
  return Forward({CallKind::kRemove, AT_FDCWD, path}, REAL(unlink), path);
}

int unlinkat(int folder, const char* path, int flags) noexcept {
  return Forward({CallKind::kRemove, folder, path}, REAL(unlinkat), folder, path, flags);
}

int remove(const char* path) noexcept {
  return Forward({CallKind::kRemove, AT_FDCWD, path}, REAL(remove), path);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
