#pragma once

#include "runner/input/file_selection.h"
#include "runner/input/listing.h"

namespace refold {

// One pass over the folders below `root`, with its files in no sure order. It is `settled` if
// afterwards every folder still has the entries that the pass saw.
Listing WalkFolders(const Job& job, const std::filesystem::path& root,
                    const FileSelection& selection, const ListingLimits& limits);

// For the errno value of a failed look at `path`, which is below `root`.
UnreadablePath Unreadable(const std::filesystem::path& root, std::string path, int code);

// Whether an errno value says that nothing is there, as at the end of a dangling or looping link.
bool IsAbsence(int code);

}  // namespace refold
