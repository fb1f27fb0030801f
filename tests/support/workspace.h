#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runner/engine/updater.h"
#include "runner/query/view.h"
#include "tests/support/program.h"
#include "tests/support/temp_folder.h"
#include "tests/support/tiny_limits.h"

namespace refold {

// A folder with a spec, job.yaml, and an empty folder, in/. It runs the job within this process, or
// through the real program.
class Workspace : public TempFolder {
 public:
  static constexpr std::string_view kWordCount =
      "input: in\nmapper: words\nreducer: count\noutput: out.tsv\n";

  explicit Workspace(std::string_view spec = kWordCount);

  std::shared_ptr<const Job> Load(std::string_view spec = "job.yaml") const;
  // What `refold run` does, with a store opened afresh. Upstream jobs run first.
  UpdateReport Run(std::string_view spec = "job.yaml") const;
  // The stored result, shaped as the spec's output is.
  std::string Output(std::string_view spec = "job.yaml") const;

  // The real program, in this folder.
  Outcome Refold(const std::vector<std::string>& arguments) const;

  // Broken ends get no grace, so that no test waits for it unless it asks to.
  UpdateOptions options{.intake = {.grace = std::chrono::milliseconds(0)}};

 private:
  UpdateReport Run(const std::shared_ptr<const Job>& job) const;
};

}  // namespace refold
