#include "refold/main.h"

#include <csignal>

#include "runner/exec/exec.h"
#include "tools/cli/command.h"
#include "tools/cli/terminal.h"

namespace refold {

int Main(int argc, char** argv) {
  // A file size limit should fail the write, as a full disk does, and not kill us.
  std::signal(SIGXFSZ, SIG_IGN);
  // If it were ignored, as a parent may leave it, no script's exit status could be had.
  std::signal(SIGCHLD, SIG_DFL);
  RegisterExec();
  std::vector<NamedCommand> commands;
  commands.push_back({"run", MakeRunCommand()});
  commands.push_back({"watch", MakeWatchCommand()});
  commands.push_back({"get", MakeGetCommand()});
  commands.push_back({"scan", MakeScanCommand()});
  commands.push_back({"changes", MakeChangesCommand()});
  commands.push_back({"inspect", MakeInspectCommand()});
  commands.push_back({"verify", MakeVerifyCommand()});
  commands.push_back({"backup", MakeBackupCommand()});
  commands.push_back({"compact", MakeCompactCommand()});
  commands.push_back({"check", MakeCheckCommand()});
  commands.push_back({"list", MakeListCommand()});
  commands.push_back({"streaming", MakeStreamingCommand()});
  commands.push_back({"task", MakeTaskCommand()});
  return ReportingErrors([&] { return Dispatch(commands, argc, argv); });
}

}  // namespace refold
