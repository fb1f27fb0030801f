#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "runner/daemon/notifier.h"
#include "runner/input/file_selection.h"
#include "runner/input/listing.h"
#include "storage/catalog_rows.h"

namespace refold {

// Turns the events below a job's inputs into hints for its next update. They only save it work:
// the update itself finds out what is true. One thread at a time may call it.
class InputWatch {
 public:
  struct Hints {
    // Files may have come or gone.
    bool needs_listing = false;
    // For each file that was written to, whether its writer has closed it since.
    std::map<FileName, bool> written;
  };

  // `on_event` is called as a Notifier::Callback is.
  InputWatch(Notifier& notifier, std::shared_ptr<const Job> job, std::function<void()> on_event)
      : notifier_(notifier), job_(std::move(job)), on_event_(std::move(on_event)) {}

  // What has happened since the last call. It first renews the watches if asked to, or if folders
  // or links have changed, so whatever a listing after it misses raises an event.
  Hints Take(bool renew);

  // If there are no watches because the system ran out: the cause and the fix.
  const std::string& shortage() const { return shortage_; }

 private:
  struct Events {
    Hints hints;
    bool needs_renewal = false;
    std::vector<std::filesystem::path> appeared;  // any of them may be a link
  };
  struct Folder {
    uint32_t input = 0;
    std::filesystem::path path;
    std::string prefix;  // of the FileName of a file in it
    std::shared_ptr<const FileSelection> selection;
    FileSelection::Place place;
  };

  void Renew();
  void WatchInput(uint32_t input, WatchSet& watches, std::set<int>& folder_watches);
  void WatchLinkedFiles(uint32_t input, const Listing& listing, WatchSet& watches);
  void OnFolderEvent(const Folder& folder, uint32_t mask, const std::string& name);
  void OnFileEvent(const FileName& file, uint32_t mask);
  void Note(const std::function<void(Events&)>& change);

  Notifier& notifier_;
  std::shared_ptr<const Job> job_;
  std::function<void()> on_event_;
  std::mutex mutex_;
  Events events_{.needs_renewal = true};
  std::string shortage_;
  std::set<int> folder_watches_;
  std::unique_ptr<WatchSet> watches_;
};

}  // namespace refold
