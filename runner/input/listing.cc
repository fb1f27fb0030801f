#include "runner/input/listing.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <set>
#include <tuple>

#include "runner/input/folder_walk.h"
#include "runner/input/text_stream.h"
#include "storage/base/text.h"

namespace refold {
namespace {

namespace fs = std::filesystem;

// Busy folders are walked at least twice, and then for as long as both of these allow.
constexpr int kMaxWalks = 16;
constexpr std::chrono::milliseconds kSettlingTime{100};

// An input's path, taken apart.
struct Target {
  fs::path root;
  std::string glob;
  std::string file;  // if it names one outright
};

Target Locate(const fs::path& path) {
  Target target;
  if (const std::optional<FileStat> stat = StatPath(path); stat && !S_ISDIR(stat->mode)) {
    target = {.root = path.parent_path(), .file = path.filename().string()};
  } else {
    fs::path glob;
    for (const fs::path& part : path) {
      const bool literal =
          glob.empty() && (!HasWildcard(part.native()) || StatPath(target.root / part));
      (literal ? target.root : glob) /= part;
    }
    target.glob = glob.string();
  }
  if (target.root.empty()) target.root = ".";
  return target;
}

Listing ListNamedFile(const Job& job, const Target& target) {
  Listing listing{.root = target.root};
  const fs::path path = target.root / target.file;
  const std::optional<FileStat> folder = StatPath(target.root);
  const std::optional<FileStat> stat = StatPath(path);
  if (!folder || !stat) return listing;
  listing.device = stat->device;
  listing.folders = {""};
  if (!S_ISREG(stat->mode)) {
    listing.unreadable = {
        {target.file, "it is not a regular file; save its content to one, and read that"}};
  } else if (OwnPath(job.output.path).Is(*folder, target.file, *stat)) {
    listing.covers_output = true;
  } else {
    listing.files = {{target.file, *stat}};
  }
  return listing;
}

auto Identity(const ListedFile& file) {
  return std::tuple(file.stat.device, file.stat.inode, file.stat.born);
}

std::vector<decltype(Identity({}))> SortedIdentities(const std::vector<ListedFile>& files) {
  std::vector<decltype(Identity({}))> identities(files.size());
  std::ranges::transform(files, identities.begin(), Identity);
  std::ranges::sort(identities);
  return identities;
}

void SortByPath(std::vector<ListedFile>& files) {
  if (std::ranges::is_sorted(files, {}, &ListedFile::path)) return;
  std::ranges::sort(files, {}, &ListedFile::path);
}

// A file that was renamed during a walk may be in it twice. Links are too, but they stay put.
void DropStaleTwins(Listing& listing) {
  const auto identities = SortedIdentities(listing.files);
  std::vector<uint32_t> dropped(identities.size());  // at the first of each identity
  std::erase_if(listing.files, [&](const ListedFile& file) {
    const auto names = std::ranges::equal_range(identities, Identity(file));
    uint32_t& count = dropped[static_cast<size_t>(names.begin() - identities.begin())];
    if (names.size() - count == 1) return false;
    const std::optional<FileStat> now = StatPath(listing.root / file.path);
    // A rename sets the ctime, so this also notices a file that went away and came back.
    if (now && now->SameFile(file.stat) && now->changed == file.stat.changed) return false;
    ++count;
    return true;
  });
}

// A file that only an earlier walk saw may have been on the move. If it was deleted, it was there
// when the listing began, so either way it belongs in it.
void KeepMissedFiles(std::vector<ListedFile> earlier, Listing& listing) {
  if (earlier.empty()) return;
  const auto found = SortedIdentities(listing.files);
  SortByPath(listing.files);
  std::erase_if(earlier, [&](const ListedFile& file) {
    return std::ranges::binary_search(found, Identity(file)) ||
           std::ranges::binary_search(listing.files, file.path, {}, &ListedFile::path);
  });
  std::ranges::move(earlier, std::back_inserter(listing.files));
}

Listing WalkUntilSettled(const Job& job, const fs::path& root, const FileSelection& selection,
                         const ListingLimits& limits) {
  const auto deadline = std::chrono::steady_clock::now() + kSettlingTime;
  std::vector<ListedFile> earlier;
  for (int walks = 1;; ++walks) {
    Listing listing = WalkFolders(job, root, selection, limits);
    if (listing.settled) return listing;
    DropStaleTwins(listing);
    KeepMissedFiles(std::move(earlier), listing);
    if (walks == kMaxWalks || (walks > 1 && std::chrono::steady_clock::now() > deadline)) {
      return listing;
    }
    earlier = std::move(listing.files);
  }
}

// While a log is being compressed, its text is in both files. `files` is sorted.
void DropArchivesOfListedFiles(Listing& listing) {
  std::set<std::string> dropped;
  for (const ListedFile& file : listing.files) {
    const std::string_view plain = WithoutArchiveSuffix(file.path);
    if (plain.size() < file.path.size() &&
        std::ranges::binary_search(listing.files, plain, std::less<>(), &ListedFile::path)) {
      dropped.insert(file.path);
      listing.notices.push_back(fmt::format("{} is left out while {} stands beside it",
                                            Printable((listing.root / file.path).string()),
                                            Printable(fs::path(plain).filename().string())));
    }
  }
  std::erase_if(listing.files, [&](const ListedFile& file) { return dropped.contains(file.path); });
}

}  // namespace

Listing ListInput(const Job& job, const InputSpec& input, const ListingLimits& limits) {
  const Target target = Locate(input.path);
  if (!target.file.empty()) return ListNamedFile(job, target);
  const std::optional<FileStat> root = StatPath(target.root);
  if (!root) {
    const int code = errno;
    Listing listing{.root = target.root};
    if (!IsAbsence(code)) listing.unreadable = {Unreadable(target.root, "", code)};
    return listing;
  }
  Listing listing = WalkUntilSettled(job, target.root, FileSelection(input, target.glob), limits);
  // A root that went away during the walk is missing, not empty.
  if (!listing.folders.empty() || !listing.unreadable.empty()) listing.device = root->device;
  SortByPath(listing.files);
  std::ranges::sort(listing.unreadable, {}, &UnreadablePath::path);
  DropArchivesOfListedFiles(listing);
  return listing;
}

fs::path RootOf(const InputSpec& input) { return Locate(input.path).root; }

}  // namespace refold
