#include "runner/daemon/event_loop.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <thread>

#include "refold/error.h"
#include "runner/daemon/connection.h"
#include "runner/daemon/socket_name.h"
#include "storage/base/text.h"

namespace refold {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using Protocol = asio::generic::stream_protocol;

constexpr size_t kWorkers = 3;
constexpr size_t kMostTcpConnections = 1024;

// Scripts are our children, and must not hold a port or a client when we have gone.
File OpenSocket(int family) {
  const int fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (fd < 0) throw SystemError("cannot open a socket", errno);
  return {fd, "a socket"};
}

int Duplicate(int fd) { return fcntl(fd, F_DUPFD_CLOEXEC, 3); }

}  // namespace

struct EventLoop::Internals {
  struct Listener {
    asio::posix::stream_descriptor socket;
    int family = 0;
    std::filesystem::path state;
    asio::steady_timer pause{socket.get_executor()};
  };

  std::shared_ptr<Listener> Listen(const File& socket, int family, std::filesystem::path state) {
    if (listen(socket.fd(), SOMAXCONN) != 0) throw SystemError("cannot listen", errno);
    auto listener = std::make_shared<Listener>(
        Listener{{context, Duplicate(socket.fd())}, family, std::move(state)});
    asio::post(context, [this, listener] { Accept(listener); });
    return listener;
  }

  // With accept4, as Asio's own accept cannot close on exec.
  void Accept(const std::shared_ptr<Listener>& listener) {
    const auto again = [this, listener](error_code error) {
      if (!error && listener->socket.is_open()) Accept(listener);
    };
    // The owner's socket stays open however many come over TCP.
    while (!listener->state.empty() || connections.open.size() < kMostTcpConnections) {
      const int fd = accept4(listener->socket.native_handle(), nullptr, nullptr, SOCK_CLOEXEC);
      if (fd < 0 && errno == EAGAIN) {
        return listener->socket.async_wait(asio::posix::descriptor_base::wait_read, again);
      }
      if (fd < 0) break;
      Connection::Socket socket(context.get_executor(), Protocol(listener->family, 0), fd);
      error_code ignored;
      if (listener->state.empty()) socket.set_option(asio::ip::tcp::no_delay(true), ignored);
      std::make_shared<Connection>(std::move(socket), listener->state, connections)->Start();
      if (!std::exchange(is_sweeping, true)) Sweep();
    }
    listener->pause.expires_after(std::chrono::milliseconds(50));
    listener->pause.async_wait(again);
  }

  void Sweep() {
    sweeper.expires_after(std::chrono::seconds(1));
    sweeper.async_wait([this](error_code) {
      const Connection::Clock::time_point now = Connection::Clock::now();
      for (Connection* connection : std::set(connections.open)) connection->CheckDeadline(now);
      is_sweeping = !connections.open.empty();
      if (is_sweeping) Sweep();
    });
  }

  void AwaitReadable(std::function<void()> callback) {
    readable.async_wait(asio::posix::descriptor_base::wait_read,
                        [this, callback = std::move(callback)](error_code error) {
                          if (error) return;
                          callback();
                          AwaitReadable(callback);
                        });
  }

  void AwaitSignal(std::function<void(int)> callback) {
    signals.async_wait([this, callback = std::move(callback)](error_code error, int number) {
      if (error) return;
      callback(number);
      AwaitSignal(callback);
    });
  }

  ConnectionPool connections;
  asio::io_context context{1};
  asio::signal_set signals{context, SIGTERM, SIGINT, SIGHUP};
  asio::posix::stream_descriptor readable{context};
  asio::steady_timer sweeper{context};
  bool is_sweeping = false;
  std::atomic<bool> is_waking = false;
  asio::thread_pool workers{kWorkers};
  asio::thread_pool stream_readers{1};
  std::thread thread;
};

EventLoop::EventLoop(Handler handler) : internals_(std::make_unique<Internals>()) {
  internals_->connections.handler = std::move(handler);
  internals_->connections.stream_readers = &internals_->stream_readers;
}

EventLoop::~EventLoop() { Stop(); }

void EventLoop::Start() {
  internals_->thread = std::thread([this] {
    const auto keep_running = asio::make_work_guard(internals_->context);
    internals_->context.run();
  });
}

void EventLoop::Stop() {
  internals_->context.stop();
  if (internals_->thread.joinable()) internals_->thread.join();
  for (asio::thread_pool* pool : {&internals_->workers, &internals_->stream_readers}) {
    pool->stop();
    pool->join();
  }
}

void EventLoop::OnReadable(int fd, std::function<void()> callback) {
  internals_->readable.assign(Duplicate(fd));
  internals_->AwaitReadable(std::move(callback));
}

void EventLoop::OnSignal(std::function<void(int)> callback) {
  internals_->AwaitSignal(std::move(callback));
}

std::string EventLoop::ListenOnTcp(const ListenAddress& address, bool may_be_public) {
  using asio::ip::tcp;
  const std::string shown = Printable(fmt::format("{}:{}", address.host, address.port));
  error_code error;
  const tcp::resolver::results_type found =
      tcp::resolver(internals_->context)
          .resolve(address.host, std::to_string(address.port), tcp::resolver::passive, error);
  if (error) throw Error("--listen " + shown + ": " + error.message(), Error::Kind::kUsage);
  const auto v4 = std::find_if(found.begin(), found.end(), [](const auto& entry) {
    return entry.endpoint().address().is_v4();
  });
  tcp::endpoint endpoint = (v4 != found.end() ? v4 : found.begin())->endpoint();
  if (!endpoint.address().is_loopback() && !may_be_public) {
    throw Error("--listen " + shown +
                    " would show the results to other machines; add --token-file, or listen on "
                    "127.0.0.1",
                Error::Kind::kUsage);
  }
  const File socket = OpenSocket(endpoint.protocol().family());
  const int on = 1;
  setsockopt(socket.fd(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  auto size = static_cast<socklen_t>(endpoint.size());
  if (bind(socket.fd(), endpoint.data(), size) != 0) {
    throw SystemError("cannot listen on " + shown, errno);
  }
  getsockname(socket.fd(), endpoint.data(), &size);
  internals_->Listen(socket, endpoint.protocol().family(), {});
  const std::string host = endpoint.address().to_string();
  return fmt::format("{}:{}", endpoint.address().is_v6() ? '[' + host + ']' : host,
                     endpoint.port());
}

std::shared_ptr<void> EventLoop::ListenInState(const std::filesystem::path& state) {
  const std::filesystem::path path = state / SocketName::kFile;
  const SocketName name(state);
  const asio::local::stream_protocol::endpoint endpoint(name.text());
  const File socket = OpenSocket(AF_UNIX);
  unlink(path.c_str());
  // Nobody can connect before it listens, and by then it is private.
  if (bind(socket.fd(), endpoint.data(), static_cast<socklen_t>(endpoint.size())) != 0 ||
      chmod(path.c_str(), S_IRUSR | S_IWUSR) != 0) {
    throw SystemError("cannot create the socket " + Printable(path.string()), errno);
  }
  const std::shared_ptr<Internals::Listener> listener = internals_->Listen(socket, AF_UNIX, state);
  const FileStat ours = StatPath(path).value_or(FileStat());
  return {listener.get(), [this, listener, path, ours](void*) {
            if (ours.SameFile(StatPath(path).value_or(FileStat()))) unlink(path.c_str());
            asio::post(internals_->context, [listener] { listener->socket.close(); });
          }};
}

void EventLoop::RunOnWorker(std::function<void()> work) {
  asio::post(internals_->workers, std::move(work));
}

void EventLoop::WakeStreams() {
  if (internals_->is_waking.exchange(true)) return;
  asio::post(internals_->context, [this] {
    internals_->is_waking = false;
    for (Connection* connection : internals_->connections.streaming) connection->PumpStream();
  });
}

}  // namespace refold
