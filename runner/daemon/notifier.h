#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "storage/base/file.h"

namespace refold {

// The process's one inotify instance. Users have few of them, so all jobs share it.
class Notifier {
 public:
  // Gets inotify's mask, and the name in the watched folder, if any. It runs under the notifier's
  // lock, so it must be quick and must not change a WatchSet.
  using Callback = std::function<void(uint32_t mask, std::string_view name)>;

  Notifier();

  // Negative if inotify is not to be had.
  int fd() const { return inotify_.fd(); }
  // Hands out the events that are waiting. After an overflow, everyone is called.
  void Drain();

 private:
  friend class WatchSet;
  struct Subscription {
    uint32_t mask = 0;
    Callback callback;
  };
  // By watch descriptor and name; the empty name stands for all.
  using Subscriptions = std::multimap<std::pair<int, std::string>, Subscription>;

  void Deliver(int watch, uint32_t mask, std::string_view name);

  File inotify_;
  std::mutex mutex_;
  Subscriptions subscriptions_;
};

// Watches that go together. Each is live as soon as it is added, so a new set that is built before
// the old one goes misses nothing. What is missing or unreadable is passed over.
class WatchSet {
 public:
  // `on_change` is called, as a Notifier::Callback is, for everything that WatchRoute and WatchFile
  // find.
  WatchSet(Notifier& notifier, std::function<void()> on_change)
      : notifier_(notifier), on_change_(std::move(on_change)) {}
  WatchSet(const WatchSet&) = delete;
  WatchSet& operator=(const WatchSet&) = delete;
  ~WatchSet();

  // The file or folder that `path` leads to now. Returns a number that stands for it while any set
  // watches it, or -1.
  int Watch(const std::filesystem::path& path, uint32_t mask, Notifier::Callback callback);
  // Every name on the way along `path`, through symlinks: it may come to lead somewhere else.
  // Returns where it leads now.
  std::filesystem::path WatchRoute(const std::filesystem::path& path);
  // The same, and each time that the file there has been written and closed.
  void WatchFile(const std::filesystem::path& path);

  // If the system ran out of watches: the cause and the fix.
  const std::string& shortage() const { return shortage_; }

 private:
  int Subscribe(const std::filesystem::path& path, std::string name, uint32_t mask,
                Notifier::Callback callback);
  void WatchName(const std::filesystem::path& path, uint32_t mask);

  Notifier& notifier_;
  std::function<void()> on_change_;
  std::vector<Notifier::Subscriptions::iterator> subscriptions_;
  std::set<std::pair<std::string, uint32_t>> names_;
  std::string shortage_;
};

}  // namespace refold
