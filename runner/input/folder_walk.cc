#include "runner/input/folder_walk.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <memory>
#include <set>

#include "refold/error.h"
#include "storage/base/hash.h"
#include "storage/base/text.h"

namespace refold {
namespace {

namespace fs = std::filesystem;

// A folder changed more recently than this may change again without a new timestamp.
constexpr int64_t kClockTickNanos = 20'000'000;

// The entries of a folder, read in one go.
class FolderEntries {
 public:
  struct Entry {
    std::string name;
    bool is_link = false;
  };

  explicit FolderEntries(const fs::path& path) : stream_(opendir(path.c_str())) {
    const int64_t now = NowNanos();
    const std::optional<FileStat> found = stream_ ? StatAt(fd(), ".") : std::nullopt;
    if (found) {
      stat = *found;
      young = now - stat.changed < kClockTickNanos;
      while (ReadEntry()) continue;
    }
    error = errno;
  }

  int fd() const { return dirfd(stream_.get()); }

  int error = 0;
  FileStat stat;
  bool young = false;
  std::vector<Entry> entries;
  uint64_t digest = 0;  // of the names and their inodes, in any order

 private:
  struct Closer {
    void operator()(DIR* stream) const { closedir(stream); }
  };

  bool ReadEntry() {
    errno = 0;
    const dirent* entry = readdir(stream_.get());  // NOLINT(*-mt-unsafe): the stream is ours alone
    if (entry == nullptr) return false;
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") return true;
    entries.push_back({std::string(name), entry->d_type == DT_LNK});
    digest += Hash64(name) * (2 * entry->d_ino + 1);
    return true;
  }

  std::unique_ptr<DIR, Closer> stream_;
};

class Walk {
 public:
  Walk(const Job& job, const fs::path& root, const FileSelection& selection)
      : selection_(selection),
        output_(job.output.path),
        own_(job.own_paths.begin(), job.own_paths.end()) {
    own_.emplace_back(job.spec_path);
    own_.emplace_back(job.state);
    listing_.root = root;
  }

  Listing Run() && {
    waiting_.emplace(Turn{}, selection_.root());
    while (!waiting_.empty()) {
      const auto next = waiting_.extract(waiting_.begin());
      Visit(next.key(), next.mapped());
    }
    listing_.settled = listing_.settled && std::ranges::all_of(seen_, Unchanged);
    return std::move(listing_);
  }

 private:
  // A folder is entered once, by the path with the fewest links. That also cuts loops.
  struct Turn {
    size_t links = 0;
    std::string path;

    auto operator<=>(const Turn&) const = default;
  };

  struct SeenFolder {
    fs::path path;
    FileStat stat;
    bool young = false;
    uint64_t digest = 0;
  };

  static bool Unchanged(const SeenFolder& seen) {
    if (!seen.young && StatPath(seen.path) == seen.stat) return true;
    const FolderEntries now(seen.path);
    return now.error == 0 && now.digest == seen.digest;
  }

  void Visit(const Turn& turn, const FileSelection::Place& place) {
    fs::path path = listing_.root / turn.path;
    const FolderEntries folder(path);
    if (folder.error != 0) return Missed(turn.path, folder.error);
    if (!entered_.emplace(folder.stat.device, folder.stat.inode).second) return;
    listing_.folders.push_back(turn.path);
    seen_.push_back({std::move(path), folder.stat, folder.young, folder.digest});
    for (const auto& entry : folder.entries) Consider(turn, place, folder, entry);
  }

  void Consider(const Turn& turn, const FileSelection::Place& place, const FolderEntries& folder,
                const FolderEntries::Entry& entry) {
    const std::string& name = entry.name;
    const auto path = [&] { return turn.path.empty() ? name : turn.path + '/' + name; };
    const bool wanted = selection_.TakesFile(place, name);
    if (!wanted && !selection_.Enter(place, name)) return;
    const std::optional<FileStat> stat = StatAt(folder.fd(), name.c_str());
    const auto is_own = [&] {
      return std::ranges::any_of(
          own_, [&](const OwnPath& own) { return own.Is(folder.stat, name, *stat); });
    };
    if (!stat) {
      const int code = errno;
      if (!entry.is_link || !IsAbsence(code)) Missed(path(), code);
    } else if (S_ISDIR(stat->mode) && !is_own()) {
      if (auto inside = selection_.Enter(place, name)) {
        waiting_.emplace(Turn{turn.links + (entry.is_link ? 1 : 0), path()}, std::move(*inside));
      }
    } else if (S_ISREG(stat->mode) && wanted) {
      if (output_.Is(folder.stat, name, *stat)) {
        listing_.covers_output = true;
      } else if (!is_own()) {
        listing_.files.push_back({path(), *stat});
      }
    }
  }

  void Missed(std::string path, int code) {
    if (IsAbsence(code)) {
      listing_.settled = false;
    } else {
      listing_.unreadable.push_back(Unreadable(listing_.root, std::move(path), code));
    }
  }

  const FileSelection& selection_;
  OwnPath output_;
  std::vector<OwnPath> own_;  // the spec and the state, and what overrides have replaced
  std::map<Turn, FileSelection::Place> waiting_;
  std::set<std::pair<uint64_t, uint64_t>> entered_;
  std::vector<SeenFolder> seen_;
  Listing listing_;
};

}  // namespace

Listing WalkFolders(const Job& job, const fs::path& root, const FileSelection& selection) {
  return Walk(job, root, selection).Run();
}

UnreadablePath Unreadable(const fs::path& root, std::string path, int code) {
  const fs::path whole = path.empty() ? root : root / path;
  std::string problem = SystemError("cannot read " + Printable(whole.string()), code).what();
  if (code != EACCES) return {std::move(path), std::move(problem)};
  problem += path.empty() ? "; make it readable, or correct input.path"
                          : "; make it readable, or list it in input.exclude";
  return {std::move(path), std::move(problem)};
}

bool IsAbsence(int code) { return code == ENOENT || code == ENOTDIR || code == ELOOP; }

}  // namespace refold
