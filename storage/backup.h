#pragma once

#include <filesystem>
#include <functional>

#include "storage/shard_set.h"
#include "storage/state_folder.h"

namespace refold {

// Makes `target`, which must be new or empty, a state that holds what `shards` of `source` do.
// It is durable on return, and no state until then. `check_stop` throws to give up.
void CopyState(const StateFolder& source, const ShardSet& shards,
               const std::filesystem::path& target, const std::function<void()>& check_stop);

}  // namespace refold
