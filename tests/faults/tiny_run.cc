// `refold run job.yaml --json [--rebuild]` with limits so small that a few lines of input reach
// checkpoints, scratch files and ingested commits.
#include "runner/spec/load.h"
#include "tests/support/tiny_limits.h"
#include "tools/cli/one_shot.h"
#include "tools/cli/terminal.h"

int main(int argc, char** argv) {
  using namespace refold;
  const bool rebuild = std::string_view(argv[argc - 1]) == "--rebuild";
  return ReportingErrors([&] {
    return OneShot({.limits = TinyLimits(), .rebuild = rebuild, .json = true})
        .Run(LoadJob("job.yaml"));
  });
}
