#include "tests/faults/supervisor.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include "refold/error.h"

namespace refold {

std::string Call::Describe() const {
  constexpr std::array kNames = {"stat", "open",   "create", "read",  "write",
                                 "sync", "rename", "link",   "mkdir", "remove"};
  return fmt::format("{} {}", kNames.at(static_cast<size_t>(kind)), path);
}

Supervised::Supervised(const std::filesystem::path& folder, const Invocation& invocation)
    : root_(std::filesystem::canonical(folder)) {
  std::array<int, 2> ends{};
  REFOLD_CHECK(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data()) == 0);
  fcntl(ends[0], F_SETFD, FD_CLOEXEC);
  socket_ = File(ends[0], "the shim's socket");
  const File inherited(ends[1], "the shim's socket");
  program_.emplace(folder, invocation.arguments,
                   std::vector<std::string>{"LD_PRELOAD=" REFOLD_SHIM,
                                            fmt::format("{}={}", kSocketVariable, inherited.fd()),
                                            fmt::format("{}={}", kRootVariable, root_)},
                   /*terminal=*/nullptr, invocation.tiny ? REFOLD_TINY_RUN : REFOLD_PROGRAM);
}

void Supervised::Serve(const Judge& judge) const {
  Request request{};
  while (TEMP_FAILURE_RETRY(recv(socket_.fd(), &request, sizeof request, 0)) > 0) {
    const std::string path = request.path.data() + root_.size();
    const int answer = judge({request.kind, path.substr(path.empty() ? 0 : 1)});
    send(socket_.fd(), &answer, sizeof answer, MSG_NOSIGNAL);
  }
}

Outcome Supervised::Run(const Judge& judge) {
  Serve(judge);
  return program_->Wait();
}

}  // namespace refold
