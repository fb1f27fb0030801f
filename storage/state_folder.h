#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "storage/database.h"
#include "storage/file_lock.h"

namespace refold {

// What was last written to the output file.
struct Publication {
  std::string path;
  std::string result;  // names the rows and how they were shaped; empty until the file is whole
  FileStat stat;

  bool operator==(const Publication&) const = default;

  static void Fields(auto& self, auto&& visit) { visit(self.path, self.result, self.stat); }
};

// Publication::path: relative to the state, so that the two can move together.
inline std::string PublicationPath(const std::filesystem::path& state,
                                   const std::filesystem::path& output) {
  return output.lexically_relative(state).string();
}

// A job's state on disk; docs/format.md lists its files. A folder that holds anything else, or a
// newer format, is refused untouched.
class StateFolder {
 public:
  static constexpr uint64_t kFormatVersion = 1;
  static constexpr std::string_view kFormatFile = "FORMAT";

  explicit StateFolder(std::filesystem::path path) : path_(std::move(path)) {}

  const std::filesystem::path& path() const { return path_; }
  // False if nothing has been created here yet.
  bool Exists() const;

  // Creates the folder if need be. Null if another process is the writer; Writer then says which.
  std::unique_ptr<FileLock> TryLockForWriting(std::string_view role) const;
  std::string Writer() const;
  std::filesystem::path LockFile() const;

  // The database in use; absent before the first commit. A rebuild fills the next one.
  std::optional<uint64_t> CurrentDatabase() const;
  std::filesystem::path DatabasePath(uint64_t number) const;
  void SetCurrentDatabase(uint64_t number) const;
  void RemoveDatabasesExcept(uint64_t kept) const;
  // The last commit, beside any writer. Null before the first.
  std::shared_ptr<Database> OpenForReading() const;

  // No commit up to this one may be missing. RocksDB alone takes a damaged log for a short one.
  uint64_t ReportedGeneration() const;
  void ReportGeneration(uint64_t generation) const;
  // Written after every commit, so that others can watch for one.
  std::filesystem::path GenerationNote() const;

  std::optional<Publication> ReadPublication() const;
  void WritePublication(const Publication& publication, bool durable) const;

  // For scratch files: this folder, unless the user may only read it.
  std::filesystem::path ScratchFolder() const;

 private:
  std::filesystem::path path_;
};

}  // namespace refold
