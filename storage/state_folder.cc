#include "storage/state_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <charconv>

#include "refold/error.h"
#include "storage/base/archive.h"
#include "storage/base/file_checks.h"
#include "storage/base/text.h"
#include "storage/temporary_folder.h"

namespace refold {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view kFormatPrefix = "refold state ";
constexpr std::string_view kLockFile = "writer.lock";
constexpr std::string_view kCurrentFile = "CURRENT";
constexpr std::string_view kGenerationFile = "GENERATION";
constexpr std::string_view kPublicationFile = "PUBLISHED";
constexpr std::string_view kDatabasePrefix = "db-";

std::optional<std::string> ReadIfPresent(const fs::path& path) {
  if (!StatIfPresent(path)) return {};
  return File(path, O_RDONLY).ReadAll();
}

// The number in "PREFIX123SUFFIX".
std::optional<uint64_t> NumberBetween(std::string_view text, std::string_view prefix,
                                      std::string_view suffix) {
  if (!text.starts_with(prefix)) return {};
  uint64_t number = 0;
  const auto [end, error] =
      std::from_chars(text.data() + prefix.size(), text.data() + text.size(), number);
  if (error != std::errc() || std::string_view(end, text.data() + text.size()) != suffix) return {};
  return number;
}

void Replace(const fs::path& path, std::string_view bytes) {
  FileReplacement replacement(path);
  replacement.Append(bytes);
  replacement.Commit();
}

// An earlier run may have created these folders, and been killed before it synced their names.
void SyncParents(const fs::path& folder) {
  for (fs::path at = fs::absolute(folder); at.has_relative_path();) {
    at = at.parent_path();
    if (access(at.c_str(), R_OK | W_OK) != 0) return;
    SyncFolder(at);
  }
}

// A note is a hash, then a sized value. It is overwritten in place, which is cheap; a torn one
// counts as absent. Padding keeps its size, and so nearly always all of it, in one sector's write.
template <typename T>
Buffer EncodeNote(const T& value) {
  const Buffer body = archive::Encode(value);
  Buffer note(NumericKey(Hash64(body.view())));
  AppendSized(note, body.view());
  constexpr size_t kSectorBytes = 512;
  note.Append(std::string(kSectorBytes - note.size() % kSectorBytes, '\0'));
  return note;
}

template <typename T>
std::optional<T> ReadNote(const fs::path& path) {
  const std::string note = ReadIfPresent(path).value_or("");
  try {
    ByteReader reader(note);
    const std::string_view hash = reader.Bytes(sizeof(uint64_t));
    const std::string_view body = reader.Sized();
    if (hash == NumericKey(Hash64(body))) return archive::Decode<T>(body);
  } catch (const Error&) {
    return {};
  }
  return {};
}

}  // namespace

bool StateFolder::Exists() const {
  std::error_code error;
  std::optional<fs::path> stranger;
  // Listed first: a writer that is creating the folder adds its other files after the format.
  for (const fs::directory_entry& entry : fs::directory_iterator(path_, error)) {
    const std::string name = entry.path().filename().string();
    if (name != kLockFile && !name.starts_with(fmt::format(".{}.", kFormatFile))) stranger = name;
  }
  const std::string shown = Printable(path_.string());
  if (error && error != std::errc::no_such_file_or_directory) {
    throw SystemError("cannot use " + shown + " as the state folder", error.value());
  }
  if (!stranger) return false;
  const std::optional<uint64_t> version =
      NumberBetween(ReadIfPresent(path_ / kFormatFile).value_or(""), kFormatPrefix, "\n");
  if (!version || *version == 0) {
    throw Error(
        fmt::format("{} is not empty and has no valid {} file, so it is not refold's state and was "
                    "left alone; choose "
                    "another `state`, or, if it is a damaged state, delete it and run again",
                    shown, kFormatFile));
  }
  if (*version > kFormatVersion) {
    throw Error(
        fmt::format("the state in {} has format version {}, newer than this refold's {}, and was "
                    "left alone; upgrade refold, or "
                    "choose another `state`",
                    shown, *version, kFormatVersion));
  }
  return true;
}

std::unique_ptr<FileLock> StateFolder::TryLockForWriting(std::string_view role) const {
  if (!Exists()) CreateFolders(path_);
  auto lock = std::make_unique<FileLock>(LockFile(), /*exclusive=*/true);
  if (!lock->TryLock()) return nullptr;
  if (!Exists()) {
    SyncParents(path_);
    Replace(path_ / kFormatFile, fmt::format("{}{}\n", kFormatPrefix, kFormatVersion));
  }
  RemoveLeftovers(path_);
  TemporaryFolder::RemoveAbandoned(path_);
  lock->file().WriteAt(0, fmt::format("{} (pid {})\n", role, getpid()));
  return lock;
}

fs::path StateFolder::LockFile() const { return path_ / kLockFile; }

std::string StateFolder::Writer() const {
  const std::string text = ReadIfPresent(LockFile()).value_or("");
  return text.empty() ? "another process" : Printable(text.substr(0, text.find('\n')));
}

std::optional<uint64_t> StateFolder::CurrentDatabase() const {
  const bool committed = ReportedGeneration() > 0;
  const std::optional<std::string> text = ReadIfPresent(path_ / kCurrentFile);
  if (!text && !committed) return {};
  const std::optional<uint64_t> number = NumberBetween(text.value_or(""), kDatabasePrefix, "\n");
  if (!number) {
    ThrowDamaged(Printable((path_ / kCurrentFile).string()) + " is missing or names no database");
  }
  return number;
}

fs::path StateFolder::DatabasePath(uint64_t number) const {
  return path_ / fmt::format("{}{}", kDatabasePrefix, number);
}

void StateFolder::SetCurrentDatabase(uint64_t number) const {
  Replace(path_ / kCurrentFile, fmt::format("{}{}\n", kDatabasePrefix, number));
}

void StateFolder::RemoveDatabasesExcept(uint64_t kept) const {
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    const std::string name = entry.path().filename();
    if (NumberBetween(name, kDatabasePrefix, "").value_or(kept) == kept) continue;
    // A rebuild passes over whatever it cannot read, but a passing fault must not cost the result.
    if (ReadIfPresent(path_ / kCurrentFile) == name + '\n') {
      throw Error("the state in " + Printable(path_.string()) +
                  " could not be read a moment ago, and was left alone; run again");
    }
    fs::remove_all(entry.path());
  }
}

std::shared_ptr<Database> StateFolder::OpenForReading() const {
  if (!Exists()) return nullptr;
  for (std::optional<uint64_t> number = CurrentDatabase(); number;) {
    std::shared_ptr<Database> database;
    std::exception_ptr failure;
    try {
      database = std::make_shared<Database>(DatabasePath(*number), Database::Access::kRead);
    } catch (const Error&) {
      failure = std::current_exception();
    }
    // A rebuild may have finished meanwhile, and removed some or all of the files.
    const std::optional<uint64_t> opened = std::exchange(number, CurrentDatabase());
    if (opened != number) continue;
    if (failure) std::rethrow_exception(failure);
    return database;
  }
  return nullptr;
}

fs::path StateFolder::GenerationNote() const { return path_ / kGenerationFile; }

uint64_t StateFolder::ReportedGeneration() const {
  return ReadNote<uint64_t>(GenerationNote()).value_or(0);
}

void StateFolder::ReportGeneration(uint64_t generation) const {
  File(GenerationNote(), O_WRONLY | O_CREAT).Write(EncodeNote(generation).view());
}

std::optional<Publication> StateFolder::ReadPublication() const {
  return ReadNote<Publication>(path_ / kPublicationFile);
}

void StateFolder::WritePublication(const Publication& publication, bool durable) const {
  const Buffer note = EncodeNote(publication);
  if (durable) {
    Replace(path_ / kPublicationFile, note.view());
  } else {
    File(path_ / kPublicationFile, O_WRONLY | O_CREAT).Write(note.view());
  }
}

fs::path StateFolder::ScratchFolder() const {
  return access(path_.c_str(), W_OK) == 0 ? path_ : fs::temp_directory_path();
}

}  // namespace refold
