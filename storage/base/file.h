#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace refold {

// What tells one version of a file from another. Times are nanoseconds since the epoch.
struct FileStat {
  uint64_t device = 0;
  uint64_t inode = 0;
  int64_t born = 0;  // 0 where the file system does not say
  uint64_t size = 0;
  int64_t modified = 0;
  int64_t changed = 0;
  uint32_t mode = 0;

  bool operator==(const FileStat&) const = default;
  // The birth time tells a file from a later one that reuses its inode.
  bool SameFile(const FileStat& other) const {
    return device == other.device && inode == other.inode && born == other.born;
  }
};

// Follows symlinks. `path` starts at the open folder `folder_fd`. On failure, errno says why.
std::optional<FileStat> StatAt(int folder_fd, const char* path);
std::optional<FileStat> StatPath(const std::filesystem::path& path);

// On the clock of file times.
int64_t NowNanos();

// An open file. Every failure throws an Error that names it.
class File {
 public:
  File() = default;
  // `flags` are those of open(2); O_CLOEXEC is added.
  File(const std::filesystem::path& path, int flags);
  // Takes over an open descriptor.
  File(int fd, std::string name) : fd_(fd), name_(std::move(name)) {}
  File(File&& other) noexcept : fd_(std::exchange(other.fd_, -1)), name_(std::move(other.name_)) {}
  File& operator=(File&& other) noexcept;
  ~File();

  // A scratch file in `folder` that has no name, so that not even a crash leaves it behind.
  static File Temporary(const std::filesystem::path& folder);

  int fd() const { return fd_; }
  bool is_open() const { return fd_ >= 0; }
  FileStat Stat() const;

  // Fewer than `size` bytes only at the end of the file.
  size_t ReadAt(uint64_t offset, char* out, size_t size) const;
  std::string ReadAll() const;
  void Write(std::string_view bytes) const;
  void WriteAt(uint64_t offset, std::string_view bytes) const;
  void Sync() const;

 private:
  [[noreturn]] void Fail(std::string_view verb) const;

  int fd_ = -1;
  std::string name_;
};

// Makes the names in a folder durable.
void SyncFolder(const std::filesystem::path& folder);

// Creates a folder and any missing parents, durably.
void CreateFolders(const std::filesystem::path& folder);

// Replaces a file atomically and durably, keeping its permissions. Until Commit the old one stays.
class FileReplacement {
 public:
  explicit FileReplacement(const std::filesystem::path& target);
  FileReplacement(const FileReplacement&) = delete;
  FileReplacement& operator=(const FileReplacement&) = delete;
  ~FileReplacement();

  void Append(std::string_view bytes);
  // Returns the stat of the file in its place.
  FileStat Commit();

 private:
  std::filesystem::path target_;
  std::filesystem::path staged_;
  File file_;
  uint64_t size_ = 0;
  uint64_t written_back_ = 0;
};

}  // namespace refold
