#include "tests/support/running_daemon.h"

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <csignal>
#include <thread>

namespace refold {
namespace {

constexpr std::chrono::seconds kPatience{30};

std::vector<std::string> WatchCommand(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"watch", "--listen", "127.0.0.1:0"});
  return arguments;
}

}  // namespace

bool Eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

TcpClient::TcpClient(uint16_t port)
    : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "a socket") {
  const timeval patience{kPatience.count()};
  setsockopt(socket_.fd(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  if (connect(socket_.fd(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw SystemError("cannot connect", errno);
  }
}

const std::string& TcpClient::ReadUntil(std::string_view text) {
  std::array<char, 1 << 16> piece{};
  for (size_t from = 0; text.empty() || received_.find(text, from) == std::string::npos;) {
    const ssize_t size = recv(socket_.fd(), piece.data(), piece.size(), 0);
    if (size < 0 && errno == EAGAIN) throw Error("no end came after: " + received_.substr(from));
    if (size <= 0) break;
    from = received_.size() - std::min(received_.size(), text.size());
    received_.append(piece.data(), static_cast<size_t>(size));
  }
  return received_;
}

RunningDaemon::RunningDaemon(const Workspace& workspace, const std::vector<std::string>& arguments)
    : Program(workspace.path(), WatchCommand(arguments)), workspace_(workspace) {
  constexpr std::string_view kListening = "listening on http://127.0.0.1:";
  if (!AwaitLog(kListening)) throw Error("the daemon did not start: " + err());
  const std::string log = err();
  port_ = static_cast<uint16_t>(std::stoi(log.substr(log.find(kListening) + kListening.size())));
}

HttpAnswer RunningDaemon::Ask(std::string_view method_and_target, std::string_view headers) const {
  TcpClient client(port_);
  client.Send(
      fmt::format("{} HTTP/1.1\r\n{}Connection: close\r\n\r\n", method_and_target, headers));
  const std::string& answer = client.ReadAll();
  return {std::stoi(answer.substr(answer.find(' '))), answer.substr(answer.find("\r\n\r\n") + 4)};
}

std::string RunningDaemon::AwaitResult(std::string_view expected, std::string_view spec) const {
  std::string result;
  Eventually([&] {
    try {
      result = workspace_.Output(spec);
    } catch (const Error& error) {
      result = error.what();
    }
    return result == expected;
  });
  return result == expected ? result : result + "\nwith the log:\n" + err();
}

bool RunningDaemon::AwaitAnswer(const std::string& target, std::string_view part) const {
  return Eventually([&] { return Get(target).body.find(part) != std::string::npos; });
}

bool RunningDaemon::AwaitLog(std::string_view part) const {
  return Eventually([&] { return err().find(part) != std::string::npos; });
}

Outcome RunningDaemon::Terminate() {
  Signal(SIGTERM);
  return Wait();
}

}  // namespace refold
