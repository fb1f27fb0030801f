#pragma once

#include <memory>
#include <optional>
#include <string>

#include "runner/engine/limits.h"
#include "runner/query/view.h"
#include "runner/spec/load.h"
#include "tools/cli/command.h"

namespace refold {

// The flags of every command that takes a spec.
struct JobFlags {
  void Declare(Flags& flags);
  // Only those that need no spec.
  void DeclareResources(Flags& flags);

  std::shared_ptr<const Job> Load(const std::string& spec) const {
    return LoadJob(spec, overrides);
  }
  // The last generation, after any warnings about it.
  std::shared_ptr<const View> OpenView(const std::string& spec) const;
  Limits limits() const;
  // Says so, and returns the exit status.
  int KeyNotFound(const std::vector<std::string>& key) const;

  // For a query: gives `write` a sink for its text, which is the --output file or else stdout.
  void WithOutput(
      const Job& job,
      const std::function<void(const std::function<void(std::string_view)>&)>& write) const;

  Overrides overrides;
  std::optional<uint64_t> threads;
  std::optional<uint64_t> memory;
  bool quiet = false;
};

}  // namespace refold
