#pragma once

#include <filesystem>
#include <functional>

#include "storage/state_folder.h"

namespace refold {

// Makes `target`, which must be new or empty, a state that holds what `snapshot` of `source` does.
// It is durable on return, and no state until then. `check_stop` throws to give up.
void CopyState(const StateFolder& source, const Snapshot& snapshot,
               const std::filesystem::path& target, const std::function<void()>& check_stop);

}  // namespace refold
