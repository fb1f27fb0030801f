#include "storage/base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>

#include "refold/error.h"
#include "storage/base/file_checks.h"
#include "storage/base/text.h"

namespace refold {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view kScratchPrefix = "scratch-";
constexpr std::string_view kReplacementSuffix = ".refold.tmp";

int64_t Nanos(const statx_timestamp& time) {
  return static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec);
}

std::optional<FileStat> Statx(int folder_fd, const char* path, int flags) {
  struct statx found {};
  if (statx(folder_fd, path, flags, STATX_BASIC_STATS | STATX_BTIME, &found) != 0) return {};
  return FileStat{.device = makedev(found.stx_dev_major, found.stx_dev_minor),
                  .inode = found.stx_ino,
                  .born = (found.stx_mask & STATX_BTIME) != 0 ? Nanos(found.stx_btime) : 0,
                  .size = found.stx_size,
                  .modified = Nanos(found.stx_mtime),
                  .changed = Nanos(found.stx_ctime),
                  .mode = found.stx_mode};
}

}  // namespace

std::optional<FileStat> StatAt(int folder_fd, const char* path) {
  return Statx(folder_fd, path, 0);
}

std::optional<FileStat> StatPath(const fs::path& path) { return StatAt(AT_FDCWD, path.c_str()); }

std::optional<FileStat> StatIfPresent(const fs::path& path) {
  std::optional<FileStat> stat = StatPath(path);
  const int code = errno;
  if (stat || code == ENOENT || code == ENOTDIR) return stat;
  throw SystemError("cannot stat " + Printable(path.string()), code);
}

int64_t NowNanos() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

File::File(const fs::path& path, int flags) : name_(path.string()) {
  fd_ = open(path.c_str(), flags | O_CLOEXEC, 0666);  // NOLINT(*-member-initializer): keeps errno
  if (fd_ < 0) Fail((flags & O_CREAT) != 0 ? "create" : "open");
}

File& File::operator=(File&& other) noexcept {
  std::swap(fd_, other.fd_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (fd_ >= 0) close(fd_);
}

File File::Temporary(const fs::path& folder) {
  std::string name = (folder / kScratchPrefix).string() + "XXXXXX";
  const int fd = mkostemp(name.data(), O_CLOEXEC);
  if (fd < 0) {
    throw SystemError("cannot create a scratch file in " + Printable(folder.string()), errno);
  }
  unlink(name.c_str());
  return {fd, "a scratch file in " + folder.string()};
}

void File::Fail(std::string_view verb) const {
  const int code = errno;
  throw SystemError("cannot " + std::string(verb) + ' ' + Printable(name_), code);
}

FileStat File::Stat() const {
  const std::optional<FileStat> stat = Statx(fd_, "", AT_EMPTY_PATH);
  if (!stat) Fail("stat");
  return *stat;
}

size_t File::ReadAt(uint64_t offset, char* out, size_t size) const {
  size_t done = 0;
  while (done < size) {
    const ssize_t got =
        TEMP_FAILURE_RETRY(pread(fd_, out + done, size - done, static_cast<off_t>(offset + done)));
    if (got < 0) Fail("read");
    if (got == 0) break;
    done += static_cast<size_t>(got);
  }
  return done;
}

std::string File::ReadAll() const {
  std::string bytes(Stat().size, '\0');
  bytes.resize(ReadAt(0, bytes.data(), bytes.size()));
  return bytes;
}

void File::Write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t put = TEMP_FAILURE_RETRY(write(fd_, bytes.data(), bytes.size()));
    if (put < 0) Fail("write");
    bytes.remove_prefix(static_cast<size_t>(put));
  }
}

void File::WriteAt(uint64_t offset, std::string_view bytes) const {
  if (lseek(fd_, static_cast<off_t>(offset), SEEK_SET) < 0) Fail("write");
  Write(bytes);
}

void File::Sync() const {
  if (fsync(fd_) != 0) Fail("sync");
}

void RemoveLeftovers(const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(kScratchPrefix) || name.ends_with(kReplacementSuffix)) {
      unlink(entry.path().c_str());
    }
  }
}

void SyncFolder(const fs::path& folder) { File(folder, O_RDONLY | O_DIRECTORY).Sync(); }

void CreateFolders(const fs::path& folder) {
  const fs::path whole = fs::absolute(folder);
  if (StatIfPresent(whole)) return;
  CreateFolders(whole.parent_path());
  if (mkdir(whole.c_str(), 0777) != 0 && errno != EEXIST) {
    throw SystemError("cannot create the folder " + Printable(whole.string()), errno);
  }
  SyncFolder(whole.parent_path());
}

FileReplacement::FileReplacement(const fs::path& target) {
  std::error_code ignored;
  // Writes through a symlink, as a shell's `>` does.
  target_ = fs::weakly_canonical(fs::absolute(target), ignored);
  if (target_.empty()) target_ = fs::absolute(target);
  // A fixed name, so that the next attempt takes over what a crash left. Inputs skip such names.
  staged_ = target_.parent_path() /
            ('.' + target_.filename().string().substr(0, 200).append(kReplacementSuffix));
  CreateFolders(target_.parent_path());
  unlink(staged_.c_str());
  // Whoever may not read the old file must not be able to open the new one, even while it is empty.
  const std::optional<FileStat> old = StatIfPresent(target_);
  const int fd = open(staged_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? 0600 : 0666);
  if (const int code = errno; fd < 0) {
    throw SystemError("cannot create " + Printable(staged_.string()), code);
  }
  file_ = File(fd, staged_);
  if (old) fchmod(file_.fd(), old->mode & 0777);
}

FileReplacement::~FileReplacement() {
  if (!staged_.empty()) unlink(staged_.c_str());
}

void FileReplacement::Append(std::string_view bytes) {
  constexpr uint64_t kWriteBackBytes = uint64_t{4} << 20;
  constexpr uint64_t kCachedBytes = uint64_t{32} << 20;
  file_.Write(bytes);
  size_ += bytes.size();
  if (size_ - written_back_ < kWriteBackBytes) return;
  // Starts the disk early, so that Commit has little left to wait for. Its sync reports errors.
  sync_file_range(file_.fd(), static_cast<off_t>(written_back_),
                  static_cast<off_t>(size_ - written_back_), SYNC_FILE_RANGE_WRITE);
  written_back_ = size_;
  // A large output would push the inputs and the state out of the page cache.
  if (size_ <= kCachedBytes) return;
  posix_fadvise(file_.fd(), 0, static_cast<off_t>(size_ - kCachedBytes), POSIX_FADV_DONTNEED);
}

FileStat FileReplacement::Commit() {
  file_.Sync();
  // Two jobs with one output would share the staged name; never publish the other's half.
  const std::optional<FileStat> staged = StatIfPresent(staged_);
  if (!staged || !staged->SameFile(file_.Stat())) {
    staged_.clear();
    throw Error("another process is writing " + Printable(target_.string()) +
                " too; give each job an output of its own");
  }
  if (rename(staged_.c_str(), target_.c_str()) != 0) {
    throw SystemError("cannot replace " + Printable(target_.string()), errno);
  }
  staged_.clear();
  SyncFolder(target_.parent_path());
  return file_.Stat();
}

}  // namespace refold
