#include "runner/input/folder_walk.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <memory>
#include <set>
#include <span>

#include "refold/error.h"
#include "storage/base/hash.h"
#include "storage/base/parallel.h"
#include "storage/base/text.h"

namespace refold {
namespace {

namespace fs = std::filesystem;

// A folder changed more recently than this may change again without a new timestamp.
constexpr int64_t kClockTickNanos = 20'000'000;

// A stat takes a microsecond or two, and starting a thread some fifty.
constexpr size_t kStatsPerTask = 128;
constexpr size_t kStatsAtOnce = 8192;

// Reads the entries of a folder.
class Folder {
 public:
  explicit Folder(const fs::path& path) : stream_(opendir(path.c_str())) {
    const int64_t now = NowNanos();
    const std::optional<FileStat> found = stream_ ? StatAt(fd(), ".") : std::nullopt;
    error = found ? 0 : errno;
    stat = found.value_or(stat);
    young = now - stat.changed < kClockTickNanos;
  }

  int fd() const { return dirfd(stream_.get()); }

  // Null at the end, or with an `error`.
  const dirent* Next() {
    while (error == 0) {
      errno = 0;
      const dirent* entry = readdir(stream_.get());  // NOLINT(*-mt-unsafe): the stream is ours
      if (entry == nullptr) {
        error = errno;
        break;
      }
      const std::string_view name = entry->d_name;
      if (name == "." || name == "..") continue;
      digest += Hash64(name) * (2 * entry->d_ino + 1);
      return entry;
    }
    return nullptr;
  }

  int error = 0;
  FileStat stat;
  bool young = false;
  uint64_t digest = 0;  // of the names and their inodes, in any order

 private:
  struct Closer {
    void operator()(DIR* stream) const { closedir(stream); }
  };

  std::unique_ptr<DIR, Closer> stream_;
};

class Walk {
 public:
  Walk(const Job& job, const fs::path& root, const FileSelection& selection,
       const ListingLimits& limits)
      : selection_(selection),
        limits_(limits),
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

  struct Entry {
    std::string name;
    bool is_link = false;
    bool is_wanted = false;  // if it is a file
  };

  struct Look {
    std::optional<FileStat> stat;
    int error = 0;
  };

  static bool Unchanged(const SeenFolder& seen) {
    if (!seen.young && StatPath(seen.path) == seen.stat) return true;
    Folder now(seen.path);
    while (now.Next() != nullptr) continue;
    return now.error == 0 && now.digest == seen.digest;
  }

  void Visit(const Turn& turn, const FileSelection::Place& place) {
    fs::path path = listing_.root / turn.path;
    Folder folder(path);
    const std::vector<Entry> entries = ReadEntries(turn, place, folder);
    if (folder.error != 0) return Missed(turn.path, folder.error);
    if (!entered_.emplace(folder.stat.device, folder.stat.inode).second) return;
    listing_.folders.push_back(turn.path);
    seen_.push_back({std::move(path), folder.stat, folder.young, folder.digest});
    if (entries.size() > listing_.files.capacity()) {
      listing_.files.reserve(listing_.files.size() + entries.size());
    }
    for (std::span rest(entries); !rest.empty();) {
      const std::vector<Look> looks =
          LookAt(folder, rest.first(std::min(rest.size(), kStatsAtOnce)));
      for (size_t i = 0; i < looks.size(); ++i) Consider(turn, place, folder, rest[i], looks[i]);
      rest = rest.subspan(looks.size());
    }
  }

  // Those that may be or hold files of the input, by name.
  std::vector<Entry> ReadEntries(const Turn& turn, const FileSelection::Place& place,
                                 Folder& folder) const {
    std::vector<Entry> entries;
    uint64_t path_bytes = path_bytes_;
    while (const dirent* found = folder.Next()) {
      Entry entry{found->d_name, found->d_type == DT_LNK};
      entry.is_wanted = selection_.TakesFile(place, entry.name);
      if (!entry.is_wanted && (found->d_type == DT_REG || !selection_.Enter(place, entry.name))) {
        continue;
      }
      path_bytes += turn.path.size() + entry.name.size();
      entries.push_back(std::move(entry));
      limits_.check(listing_.files.size() + entries.size(), path_bytes);
    }
    std::ranges::sort(entries, {}, &Entry::name);
    return entries;
  }

  std::vector<Look> LookAt(const Folder& folder, std::span<const Entry> entries) const {
    std::vector<Look> looks(entries.size());
    const size_t tasks = std::max<size_t>(1, entries.size() / kStatsPerTask);
    ParallelFor(limits_.threads, tasks, [&](size_t task) {
      for (size_t i = looks.size() * task / tasks; i < looks.size() * (task + 1) / tasks; ++i) {
        looks[i].stat = StatAt(folder.fd(), entries[i].name.c_str());
        looks[i].error = errno;
      }
    });
    return looks;
  }

  void Consider(const Turn& turn, const FileSelection::Place& place, const Folder& folder,
                const Entry& entry, const Look& look) {
    const std::string& name = entry.name;
    const auto path = [&] { return turn.path.empty() ? name : turn.path + '/' + name; };
    const std::optional<FileStat>& stat = look.stat;
    const auto is_own = [&] {
      return std::ranges::any_of(
          own_, [&](const OwnPath& own) { return own.Is(folder.stat, name, *stat); });
    };
    if (!stat) {
      if (!entry.is_link || !IsAbsence(look.error)) Missed(path(), look.error);
    } else if (S_ISDIR(stat->mode) && !is_own()) {
      if (auto inside = selection_.Enter(place, name)) {
        waiting_.emplace(Turn{turn.links + (entry.is_link ? 1 : 0), path()}, std::move(*inside));
      }
    } else if (S_ISREG(stat->mode) && entry.is_wanted) {
      if (output_.Is(folder.stat, name, *stat)) {
        listing_.covers_output = true;
      } else if (!is_own()) {
        path_bytes_ += listing_.files.emplace_back(ListedFile{path(), *stat}).path.size();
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
  const ListingLimits& limits_;
  OwnPath output_;
  std::vector<OwnPath> own_;  // the spec and the state, and what overrides have replaced
  std::map<Turn, FileSelection::Place> waiting_;
  std::set<std::pair<uint64_t, uint64_t>> entered_;
  std::vector<SeenFolder> seen_;
  Listing listing_;
  uint64_t path_bytes_ = 0;
};

}  // namespace

Listing WalkFolders(const Job& job, const fs::path& root, const FileSelection& selection,
                    const ListingLimits& limits) {
  return Walk(job, root, selection, limits).Run();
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
