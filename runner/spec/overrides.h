#pragma once

#include <filesystem>

#include "runner/spec/load.h"

namespace refold {

// The spec with --set and --input applied.
Options WithOverrides(const Options& spec, const Overrides& overrides);

// The path that replaces the output's: --output, or "-" if the overrides change what the spec's
// own file would hold. Absent if the spec's stands.
Options DestinationOf(const Overrides& overrides);

// --state if given. Else, if the overrides change the result, a folder that the same overrides
// will find again. Else `state`, the spec's.
std::filesystem::path OverriddenState(const std::filesystem::path& state, const Job& job,
                                      const Overrides& overrides);

}  // namespace refold
