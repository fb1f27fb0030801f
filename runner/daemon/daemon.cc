#include "runner/daemon/daemon.h"

#include <unistd.h>

#include <csignal>

#include "runner/daemon/event_loop.h"
#include "runner/daemon/job_writer.h"
#include "runner/daemon/log.h"
#include "runner/daemon/routes.h"
#include "storage/shard.h"

namespace refold {
namespace {

using namespace std::chrono_literals;

// An editor saves in several steps, and the spec may be missing in between.
constexpr std::chrono::milliseconds kSpecDebounce = 50ms;
constexpr std::chrono::milliseconds kStopTime = 1800ms;

// A read that hangs must not hold up a stop. The state is as safe as after any crash.
void ExitAfter(std::chrono::milliseconds time) {
  std::thread([time] {
    std::this_thread::sleep_for(time);
    _exit(0);
  }).detach();
}

class Daemon {
 public:
  explicit Daemon(const DaemonSettings& settings)
      : settings_(settings),
        budget_(settings.memory, settings.threads),
        roster_(SpecSet(settings.specs, settings.overrides), services_,
                [this] { Raise(reload_wanted_); }) {
    AddRoutes(router_);
  }
  Daemon(const Daemon&) = delete;
  Daemon& operator=(const Daemon&) = delete;
  ~Daemon() {
    roster_.Stop();
    loop_.Stop();
  }

  void Run() {
    const std::string address = settings_.listen ? Listen(*settings_.listen) : "";
    loop_.OnSignal([this](int number) { OnSignal(number); });
    if (notifier_.fd() >= 0) loop_.OnReadable(notifier_.fd(), [this] { notifier_.Drain(); });
    roster_.Start();
    loop_.Start();
    if (!address.empty()) Log(LogLevel::kInfo, "listening on http://" + address);
    while (AwaitReload()) roster_.Reload();
    Log(LogLevel::kInfo, "stopping");
  }

 private:
  std::string Listen(const std::string& text) {
    const ListenAddress address = ListenAddress::Parse(text);
    std::vector<std::string> hosts = settings_.allowed_hosts;
    hosts.push_back(address.host);
    access_.emplace(settings_.token_file, std::move(hosts));
    return loop_.ListenOnTcp(address, access_->has_token());
  }

  void Serve(Request request, const Reply& reply) const {
    if (request.socket_state.empty()) {
      if (std::optional<Response> refusal = access_->Refusal(request)) {
        return reply(*std::move(refusal));
      }
    }
    router_.Handle(std::move(request), reply);
  }

  std::shared_ptr<void> ListenFor(const Job& job) {
    try {
      return loop_.ListenInState(job.state);
    } catch (const Error& error) {
      Log(LogLevel::kError,
          job.name + ": " + error.what() + "; `refold run` cannot reach this job");
      return nullptr;
    }
  }

  void OnProgress(const Job& upstream) {
    loop_.WakeStreams();
    for (const std::shared_ptr<WatchedJob>& watched : roster_.jobs()) {
      const std::shared_ptr<const Job> job = watched->job();
      for (const InputSpec& input : job->inputs) {
        if (input.upstream && input.upstream->state == upstream.state) watched->agenda().Force();
      }
    }
  }

  bool IsUnready(const Job& job) const {
    const std::shared_ptr<WatchedJob> watched = roster_.FindByState(job.state);
    return watched && !watched->agenda().was_tried();
  }

  void OnSignal(int number) {
    if (number != SIGHUP) {
      ExitAfter(kStopTime);
      return Raise(stop_wanted_);
    }
    Raise(reload_wanted_);
    for (const std::shared_ptr<WatchedJob>& job : roster_.jobs()) job->agenda().Force();
  }

  void Raise(bool& flag) {
    const std::lock_guard lock(mutex_);
    flag = true;
    raised_.notify_one();
  }

  // False if it is time to stop.
  bool AwaitReload() {
    loop_.WakeStreams();  // a job may have gone
    const std::chrono::milliseconds interval = roster_.ReloadInterval();
    std::unique_lock lock(mutex_);
    raised_.wait_for(lock, interval, [&] { return reload_wanted_ || stop_wanted_; });
    raised_.wait_for(lock, kSpecDebounce, [&] { return stop_wanted_; });
    reload_wanted_ = false;
    return !stop_wanted_;
  }

  const DaemonSettings& settings_;
  std::mutex mutex_;
  std::condition_variable raised_;
  bool reload_wanted_ = false;
  bool stop_wanted_ = false;

  Budget budget_;
  Notifier notifier_;
  std::optional<Access> access_;
  EventLoop loop_{
      [this](Request request, const Reply& reply) { Serve(std::move(request), reply); }};
  const JobServices services_{budget_, notifier_, [this](const Job& job) { return ListenFor(job); },
                              [this](const Job& job) { OnProgress(job); },
                              [this](const Job& job) { return IsUnready(job); }};
  Roster roster_;
  Router router_{roster_,
                 [this](std::function<void()> work) { loop_.RunOnWorker(std::move(work)); }};
};

}  // namespace

void RunDaemon(const DaemonSettings& settings) {
  std::signal(SIGPIPE, SIG_IGN);
  // Each job holds its database's files open, and each client a socket.
  AllowAllOpenFiles();
  const LogSession log(settings.quiet ? LogLevel::kWarning : LogLevel::kInfo);
  Daemon(settings).Run();
}

}  // namespace refold
