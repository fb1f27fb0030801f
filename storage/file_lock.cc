#include "storage/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "refold/error.h"
#include "storage/base/file_checks.h"

namespace refold {

FileLock::FileLock(const std::filesystem::path& path, bool exclusive)
    : operation_(exclusive ? LOCK_EX : LOCK_SH) {
  // With no file there is no writer to wait for.
  if (exclusive || StatIfPresent(path)) file_ = File(path, exclusive ? O_RDWR | O_CREAT : O_RDONLY);
}

bool FileLock::TryLock() const { return Apply(operation_ | LOCK_NB); }

void FileLock::Unlock() const { flock(file_.fd(), LOCK_UN); }

bool FileLock::Apply(int operation) const {
  if (!file_.is_open() || TEMP_FAILURE_RETRY(flock(file_.fd(), operation)) == 0) return true;
  if (errno == EWOULDBLOCK) return false;
  throw SystemError("cannot lock the state", errno);
}

}  // namespace refold
