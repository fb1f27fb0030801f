#include "runner/exec/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "refold/error.h"
#include "storage/base/text.h"

namespace refold {
namespace {

constexpr int kPipeBytes = 256 << 10;

std::vector<char*> Pointers(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> Environment(Variables variables) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const size_t equals = text.find('=');
    if (equals != std::string_view::npos) {
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  std::vector<std::string> entries;
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

int Spawn(pid_t& pid, const char* program, char** arguments, char** environment, const char* folder,
          const std::array<int, 3>& streams) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) {
    posix_spawn_file_actions_adddup2(&actions, streams[fd], fd);
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  posix_spawn_file_actions_addchdir_np(&actions, folder);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  const int code = posix_spawn(&pid, program, &actions, &attributes, arguments, environment);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return code;
}

void ReadSome(File& pipe, Buffer& into) {
  const ssize_t got = read(pipe.fd(), into.Reserve(kPipeBytes), kPipeBytes);
  if (got < 0 && errno != EINTR) throw SystemError("cannot read from a script", errno);
  if (got > 0) into.Truncate(into.size() + static_cast<size_t>(got));
  if (got == 0) pipe = File();
}

}  // namespace

Process::Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw SystemError("cannot make a pipe", errno);
  read = File(ends[0], "a pipe");
  write = File(ends[1], "a pipe");
}

Process::Process(const std::filesystem::path& program, std::vector<std::string> arguments,
                 const std::filesystem::path& folder, Variables variables) {
  // Larger pipes save wake-ups, and the default size will do if the system refuses.
  fcntl(in_.write.fd(), F_SETPIPE_SZ, kPipeBytes);
  fcntl(out_.read.fd(), F_SETPIPE_SZ, kPipeBytes);
  fcntl(in_.write.fd(), F_SETFL, O_NONBLOCK);
  std::vector<std::string> environment = Environment(std::move(variables));
  const int code =
      Spawn(pid_, program.c_str(), Pointers(arguments).data(), Pointers(environment).data(),
            folder.c_str(), {in_.read.fd(), out_.write.fd(), err_.write.fd()});
  if (code != 0) {
    const char* const fix = code == ENOEXEC || code == ENOENT
                                ? "; a script needs a first line such as #!/usr/bin/env python3 "
                                  "that ends in LF, or its interpreter in the command"
                                : "";
    throw Error(SystemError("cannot start " + Printable(program.string()), code).what() +
                std::string(fix));
  }
  out_.write = File();
  err_.write = File();
  // Only we hold the lifeline. However we die, one end closes before the other, and the kernel
  // tells the other's owner with the signal of our choice. PR_SET_PDEATHSIG spares grandchildren.
  for (const int fd : {lifeline_.read.fd(), lifeline_.write.fd()}) {
    fcntl(fd, F_SETOWN, -pid_);
    fcntl(fd, F_SETSIG, SIGKILL);
    fcntl(fd, F_SETFL, O_ASYNC);
  }
}

Process::~Process() {
  // Until it is reaped, its id cannot pass to another process or group.
  kill(-pid_, SIGKILL);
  kill(pid_, SIGKILL);
  while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) continue;
}

void Process::Exchange(std::string_view& input, Buffer& out, Buffer& err,
                       std::chrono::milliseconds timeout) {
  std::array<pollfd, 3> pipes = {{{input.empty() ? -1 : in_.write.fd(), POLLOUT},
                                  {out_.read.fd(), POLLIN},
                                  {err_.read.fd(), POLLIN}}};
  if (poll(pipes.data(), pipes.size(), static_cast<int>(timeout.count())) < 0 && errno != EINTR) {
    throw SystemError("cannot wait for a script", errno);
  }
  if (pipes[0].revents != 0) {
    const ssize_t written = write(in_.write.fd(), input.data(), input.size());
    if (written < 0 && errno != EAGAIN && errno != EINTR) {
      throw SystemError("cannot write to a script", errno);
    }
    if (written > 0) input.remove_prefix(static_cast<size_t>(written));
  }
  if (pipes[1].revents != 0) ReadSome(out_.read, out);
  if (pipes[2].revents != 0) ReadSome(err_.read, err);
}

size_t Process::unread_bytes() const {
  int bytes = 0;
  ioctl(in_.read.fd(), FIONREAD, &bytes);
  return static_cast<size_t>(bytes);
}

std::optional<std::string> Process::Ending() const {
  siginfo_t info{};
  if (waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT) != 0) {
    throw SystemError("cannot wait for a script", errno);
  }
  if (info.si_pid == 0) return {};
  if (info.si_code != CLD_EXITED) {
    const char* const name = sigabbrev_np(info.si_status);
    return fmt::format("was killed by signal {} ({})", info.si_status,
                       name != nullptr ? name : "?");
  }
  return info.si_status == 0 ? "" : fmt::format("exited with status {}", info.si_status);
}

}  // namespace refold
