#include "runner/daemon/notifier.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <deque>

namespace refold {
namespace fs = std::filesystem;
namespace {

constexpr uint32_t kNameEvents = IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB;
constexpr int kMostLinks = 40;  // as in the kernel

}  // namespace

Notifier::Notifier() : inotify_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC), "inotify") {}

void Notifier::Drain() {
  alignas(inotify_event) std::array<char, size_t{64} << 10> events;
  const ssize_t size = read(fd(), events.data(), events.size());
  const std::lock_guard lock(mutex_);
  for (const char* at = events.data(); at < events.data() + size;) {
    const auto& event = *reinterpret_cast<const inotify_event*>(at);
    at += sizeof event + event.len;
    if ((event.mask & IN_Q_OVERFLOW) == 0) {
      Deliver(event.wd, event.mask, event.len > 0 ? event.name : "");
      continue;
    }
    for (const auto& [key, subscription] : subscriptions_) subscription.callback(event.mask, {});
  }
}

void Notifier::Deliver(int watch, uint32_t mask, std::string_view name) {
  const auto call = [&](std::string_view wanted) {
    const auto [first, last] = subscriptions_.equal_range({watch, std::string(wanted)});
    for (auto at = first; at != last; ++at) {
      if ((mask & (at->second.mask | IN_UNMOUNT)) != 0) at->second.callback(mask, name);
    }
  };
  call({});
  if (!name.empty()) call(name);
}

WatchSet::~WatchSet() {
  Notifier::Subscriptions& all = notifier_.subscriptions_;
  for (const auto& subscription : subscriptions_) {
    const std::lock_guard lock(notifier_.mutex_);
    const int watch = subscription->first.first;
    all.erase(subscription);
    const auto other = all.lower_bound({watch, ""});
    if (other == all.end() || other->first.first != watch) inotify_rm_watch(notifier_.fd(), watch);
  }
}

int WatchSet::Subscribe(const fs::path& path, std::string name, uint32_t mask,
                        Notifier::Callback callback) {
  // Under the lock, or another set could remove the same watch before we are known to share it.
  const std::lock_guard lock(notifier_.mutex_);
  const int watch =
      inotify_add_watch(notifier_.fd(), path.c_str(), mask | IN_MASK_ADD | IN_EXCL_UNLINK);
  if (watch >= 0) {
    subscriptions_.push_back(
        notifier_.subscriptions_.insert({{watch, std::move(name)}, {mask, std::move(callback)}}));
  } else if (notifier_.fd() < 0) {
    shortage_ = "no inotify instance is left; raise the sysctl fs.inotify.max_user_instances";
  } else if (errno == ENOSPC || errno == ENOMEM) {
    shortage_ = "no inotify watches are left; raise the sysctl fs.inotify.max_user_watches";
  }
  return watch;
}

int WatchSet::Watch(const fs::path& path, uint32_t mask, Notifier::Callback callback) {
  return Subscribe(path, {}, mask, std::move(callback));
}

void WatchSet::WatchName(const fs::path& path, uint32_t mask) {
  if (!names_.emplace(path.string(), mask).second) return;
  Subscribe(path.parent_path(), path.filename().string(), mask,
            [this](uint32_t, std::string_view) { on_change_(); });
}

fs::path WatchSet::WatchRoute(const fs::path& path) {
  const fs::path whole = fs::absolute(path);
  std::deque<fs::path> ahead(whole.begin(), whole.end());
  fs::path reached;
  for (int links = 0; !ahead.empty() && links < kMostLinks;) {
    const fs::path part = std::move(ahead.front());
    ahead.pop_front();
    if (part.empty() || part == ".") continue;
    reached = part == ".." ? reached.parent_path() : reached / part;
    if (part == ".." || part == "/") continue;
    // Watch, then look: a change in between raises an event.
    WatchName(reached, kNameEvents);
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(reached, not_a_link);
    if (not_a_link) continue;
    ++links;
    reached = reached.parent_path();
    ahead.insert(ahead.begin(), target.begin(), target.end());
  }
  return reached;
}

void WatchSet::WatchFile(const fs::path& path) { WatchName(WatchRoute(path), IN_CLOSE_WRITE); }

}  // namespace refold
