#pragma once

#include <vector>

#include "storage/database.h"

// One cursor over the same family of several shards, which have no key in common.
namespace refold {

Cursor MergeRows(std::vector<Cursor> shards);

// For the shuffle: the shards' pages interleave, so their entries are packed into new ones.
Cursor MergePages(std::vector<Cursor> shards);

}  // namespace refold
