#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming): the library's name
class App;
}

namespace refold {

// A command's arguments. It keeps CLI11, a heavy header, to one file.
class Flags {
 public:
  explicit Flags(CLI::App& app) : app_(app) {}

  void Describe(const std::string& summary, const std::string& example,
                const std::string& more = {});
  // Leaves it out of the list of commands.
  void Hide();

  // Positional; a list takes all the rest.
  void Argument(const std::string& name, std::string& target, const std::string& help);
  void Argument(const std::string& name, std::vector<std::string>& target, const std::string& help,
                bool required = true);

  void Switch(const std::string& name, bool& target, const std::string& help);
  // `value` names what follows the flag, for the help.
  void Option(const std::string& name, const std::string& value, std::optional<std::string>& target,
              const std::string& help);
  void Repeatable(const std::string& name, const std::string& value,
                  std::vector<std::string>& target, const std::string& help);
  void Number(const std::string& name, std::optional<uint64_t>& target, const std::string& help,
              uint64_t least = 0);
  // "256MiB", "1G".
  void Size(const std::string& name, std::optional<uint64_t>& target, const std::string& help);

 private:
  CLI::App& app_;
};

class Command {
 public:
  virtual ~Command() = default;
  virtual void Declare(Flags& flags) = 0;
  // For flags in a style that Flags cannot parse: takes them, and returns the other arguments.
  virtual std::vector<std::string> TakeRawArguments(std::vector<std::string> arguments) {
    return arguments;
  }
  // Returns the exit status, or throws an Error.
  virtual int Run() = 0;
};

struct NamedCommand {
  std::string name;
  std::unique_ptr<Command> command;
};

// Runs the one that the command line names, and returns the exit status.
int Dispatch(const std::vector<NamedCommand>& commands, int argc, char** argv);

std::unique_ptr<Command> MakeRunCommand();
std::unique_ptr<Command> MakeWatchCommand();
std::unique_ptr<Command> MakeChangesCommand();
std::unique_ptr<Command> MakeGetCommand();
std::unique_ptr<Command> MakeScanCommand();
std::unique_ptr<Command> MakeInspectCommand();
std::unique_ptr<Command> MakeVerifyCommand();
std::unique_ptr<Command> MakeBackupCommand();
std::unique_ptr<Command> MakeCompactCommand();
std::unique_ptr<Command> MakeCheckCommand();
std::unique_ptr<Command> MakeListCommand();
std::unique_ptr<Command> MakeTaskCommand();
std::unique_ptr<Command> MakeStreamingCommand();

}  // namespace refold
