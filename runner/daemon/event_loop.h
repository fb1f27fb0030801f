#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "runner/daemon/access.h"
#include "runner/daemon/http.h"

namespace refold {

// One thread that waits for events, signals and HTTP, and a few workers for what takes longer.
// Callbacks run on that thread and must be quick. Any thread may call the methods.
class EventLoop {
 public:
  using Handler = std::function<void(Request, const Reply&)>;
  struct Internals;

  explicit EventLoop(Handler handler);
  ~EventLoop();

  void Start();
  // No callback runs after this. Replies are still taken, and dropped.
  void Stop();

  // These three come before Start. `fd` stays the caller's.
  void OnReadable(int fd, std::function<void()> callback);
  // For SIGTERM, SIGINT and SIGHUP.
  void OnSignal(std::function<void(int)> callback);
  // Returns the address as a URL has it, with the real port. Throws a usage Error if it is not a
  // loopback address, unless `may_be_public`.
  std::string ListenOnTcp(const ListenAddress& address, bool may_be_public);

  // For the owner only, for as long as the result lives. Only the state's writer may call it.
  std::shared_ptr<void> ListenInState(const std::filesystem::path& state);
  void RunOnWorker(std::function<void()> work);
  // Has each BodyStream that is waiting asked again.
  void WakeStreams();

 private:
  std::unique_ptr<Internals> internals_;
};

}  // namespace refold
