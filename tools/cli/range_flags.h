#pragma once

#include <string>
#include <vector>

#include "runner/query/key_range.h"
#include "tools/cli/command.h"

namespace refold {

// The flags that pick a range of keys.
struct RangeFlags {
  void Declare(Flags& flags) {
    flags.Repeatable("--prefix", "TEXT", prefix,
                     "Only keys that start so; repeat it for further key parts");
    flags.Repeatable("--from", "KEY", from, "The first key; repeat it for further key parts");
    flags.Repeatable("--to", "KEY", to, "The key to stop before; repeat it for further key parts");
  }

  KeyRange Range(const Job& job) const { return KeysBetween(job, prefix, from, to); }

  std::vector<std::string> prefix;
  std::vector<std::string> from;
  std::vector<std::string> to;
};

}  // namespace refold
