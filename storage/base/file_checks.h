#pragma once

#include <filesystem>
#include <optional>

#include "storage/base/file.h"

namespace refold {

// Nothing only if there is no such file. Any other failure throws, so that it cannot pass for that.
std::optional<FileStat> StatIfPresent(const std::filesystem::path& path);

// Removes what a crash has left of scratch files and of replacements, in a folder that is ours.
void RemoveLeftovers(const std::filesystem::path& folder);

}  // namespace refold
