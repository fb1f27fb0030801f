#include "runner/daemon/input_watch.h"

#include <sys/inotify.h>
#include <sys/stat.h>

#include <algorithm>

#include "storage/state_folder.h"

namespace refold {
namespace fs = std::filesystem;
namespace {

constexpr uint32_t kFileEvents = IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB;
constexpr uint32_t kEntryEvents = IN_CREATE | IN_DELETE | IN_MOVE;
constexpr size_t kMostRemembered = size_t{1} << 15;
constexpr int kMostListings = 4;

// Whether writes to it may go by another name, which its folder's watch does not report.
bool IsLink(const fs::path& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 &&
         (S_ISLNK(status.st_mode) || (S_ISREG(status.st_mode) && status.st_nlink > 1));
}

FileSelection::Place PlaceOf(const FileSelection& selection, const fs::path& folder) {
  FileSelection::Place place = selection.root();
  for (const fs::path& name : folder) place = selection.Enter(place, name).value_or(place);
  return place;
}

// Listings leave out the symlinks that lead nowhere yet.
void WatchSymlinks(const fs::path& folder, const FileSelection& selection,
                   const FileSelection::Place& place, WatchSet& watches) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (!entry->is_symlink(error)) continue;
    const std::string name = entry->path().filename();
    if (selection.TakesFile(place, name) || selection.Enter(place, name)) {
      watches.WatchRoute(entry->path());
    }
  }
}

}  // namespace

InputWatch::Hints InputWatch::Take(bool renew) {
  std::unique_lock lock(mutex_);
  Events events = std::exchange(events_, {});
  lock.unlock();
  if (renew || events.needs_renewal || std::ranges::any_of(events.appeared, IsLink)) {
    Renew();
    events.hints.needs_listing = true;
  }
  return std::move(events.hints);
}

void InputWatch::Note(const std::function<void(Events&)>& change) {
  {
    const std::lock_guard lock(mutex_);
    change(events_);
    if (events_.hints.written.size() + events_.appeared.size() > kMostRemembered) {
      events_ = {.needs_renewal = true};
    }
  }
  on_event_();
}

void InputWatch::Renew() {
  if (job_->watch.poll) return;
  auto watches = std::make_unique<WatchSet>(
      notifier_, [this] { Note([](Events& events) { events.needs_renewal = true; }); });
  std::set<int> folder_watches;
  for (uint32_t input = 0; input < job_->inputs.size(); ++input) {
    if (const std::shared_ptr<const Job>& upstream = job_->inputs[input].upstream) {
      watches->WatchFile(StateFolder(upstream->state).GenerationNote());
    } else {
      WatchInput(input, *watches, folder_watches);
    }
  }
  shortage_ = watches->shortage();
  // A part of the watches is of no use to us, and other programs may need them.
  if (!shortage_.empty()) watches.reset();
  watches_ = std::move(watches);
  folder_watches_ = std::move(folder_watches);
}

void InputWatch::WatchInput(uint32_t input, WatchSet& watches, std::set<int>& folder_watches) {
  const InputSpec& spec = job_->inputs[input];
  watches.WatchRoute(spec.path);
  if (const std::optional<FileStat> stat = StatPath(spec.path); stat && !S_ISDIR(stat->mode)) {
    const FileName file{input, spec.path.filename()};
    watches.Watch(spec.path, kFileEvents,
                  [this, file](uint32_t mask, std::string_view) { OnFileEvent(file, mask); });
    return;
  }
  std::set<std::string> watched;
  // A folder may have gained others before its watch began, so list until none is new.
  for (int listings = 1; watches.shortage().empty(); ++listings) {
    const Listing listing = ListInput(*job_, spec);
    const fs::path glob = spec.path.lexically_relative(listing.root);
    const auto selection = std::make_shared<FileSelection>(spec, glob == "." ? "" : glob.string());
    bool found_new = false;
    for (const std::string& below : listing.folders) {
      if (!watched.insert(below).second) continue;
      const Folder folder{input, listing.root / below, below.empty() ? below : below + '/',
                          selection, PlaceOf(*selection, below)};
      const int watch = watches.Watch(folder.path, kFileEvents | kEntryEvents,
                                      [this, folder](uint32_t mask, std::string_view name) {
                                        OnFolderEvent(folder, mask, std::string(name));
                                      });
      folder_watches.insert(watch);
      found_new = found_new || !folder_watches_.contains(watch);
      WatchSymlinks(folder.path, *selection, folder.place, watches);
    }
    if (found_new && listings < kMostListings) continue;
    if (found_new) Note([](Events& events) { events.needs_renewal = true; });
    return WatchLinkedFiles(input, listing, watches);
  }
}

void InputWatch::WatchLinkedFiles(uint32_t input, const Listing& listing, WatchSet& watches) {
  for (const ListedFile& listed : listing.files) {
    const fs::path path = listing.root / listed.path;
    if (!IsLink(path)) continue;
    const FileName file{input, listed.path};
    watches.Watch(path, kFileEvents,
                  [this, file](uint32_t mask, std::string_view) { OnFileEvent(file, mask); });
  }
}

void InputWatch::OnFolderEvent(const Folder& folder, uint32_t mask, const std::string& name) {
  const FileSelection& selection = *folder.selection;
  if (name.empty() || (mask & IN_ISDIR) != 0) {
    if (name.empty() || selection.Enter(folder.place, name)) {
      Note([](Events& events) { events.needs_renewal = true; });
    }
    return;
  }
  const bool taken = selection.TakesFile(folder.place, name);
  if ((mask & (IN_CREATE | IN_MOVED_TO)) != 0 && (taken || selection.Enter(folder.place, name))) {
    Note([&](Events& events) { events.appeared.push_back(folder.path / name); });
  }
  if (taken) OnFileEvent({folder.input, folder.prefix + name}, mask);
}

void InputWatch::OnFileEvent(const FileName& file, uint32_t mask) {
  Note([&](Events& events) {
    Hints& hints = events.hints;
    if ((mask & (IN_Q_OVERFLOW | IN_UNMOUNT)) != 0) events.needs_renewal = true;
    if ((mask & (kEntryEvents | IN_ATTRIB)) != 0) hints.needs_listing = true;
    if ((mask & (IN_MODIFY | IN_CLOSE_WRITE | IN_MOVED_TO)) != 0) {
      hints.written[file] = (mask & IN_MODIFY) == 0;
    }
  });
}

}  // namespace refold
