#include "storage/temporary_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <cstdlib>

#include "refold/error.h"
#include "storage/base/text.h"

namespace refold {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view kPrefix = ".refold-temporary-";

// Not open if the folder is gone, or is another user's.
File OpenFolder(const fs::path& path) {
  return {open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), path.string()};
}

}  // namespace

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  RemoveAbandoned(parent);
  // Until it is locked, another process may take it for abandoned.
  while (!StatPath(path_)) {
    std::string name = (parent / kPrefix).string() + "XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
      throw SystemError("cannot create a folder in " + Printable(parent.string()), errno);
    }
    path_ = name;
    lock_ = OpenFolder(path_);
    flock(lock_.fd(), LOCK_EX);
  }
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void TemporaryFolder::RemoveAbandoned(const fs::path& parent) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent, ignored)) {
    if (!entry.path().filename().string().starts_with(kPrefix)) continue;
    const File folder = OpenFolder(entry.path());
    if (flock(folder.fd(), LOCK_EX | LOCK_NB) == 0) fs::remove_all(entry.path(), ignored);
  }
}

}  // namespace refold
