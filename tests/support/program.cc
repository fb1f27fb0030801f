#include "tests/support/program.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "refold/error.h"

namespace refold {
namespace {

std::vector<char*> Pointers(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

Program::Program(const std::filesystem::path& folder, const std::vector<std::string>& arguments,
                 const std::vector<std::string>& environment, const File* terminal,
                 const char* executable)
    : out_(File::Temporary(std::filesystem::temp_directory_path())),
      err_(File::Temporary(std::filesystem::temp_directory_path())) {
  std::vector<std::string> words = {executable};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<std::string> variables = environment;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    variables.emplace_back(*variable);
  }

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, out_.fd(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, (terminal != nullptr ? *terminal : err_).fd(),
                                   STDERR_FILENO);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  const int code = posix_spawn(&pid_, executable, &actions, nullptr, Pointers(words).data(),
                               Pointers(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0) throw SystemError("cannot start refold", code);
}

Program::~Program() {
  if (pid_ == 0) return;
  Signal(SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void Program::Signal(int number) const {
  if (pid_ != 0) kill(pid_, number);
}

Outcome Program::Wait() {
  int status = 0;
  waitpid(std::exchange(pid_, 0), &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), out(), err()};
}

}  // namespace refold
