#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "storage/page_builder.h"

namespace rocksdb {
class MergeOperator;
}

// A patch is a page whose entries replace those of another page at the same positions; a count of
// 0 removes one. A few changes to a page of the shuffle are stored as a patch, as a RocksDB merge
// operand, since writing the page again would cost 50 times their size. Readers see patched pages.
namespace refold {

// Adds the entries of the patched page to `out`. Both are padded.
void ApplyPatch(std::string_view page, std::string_view patch, PageBuilder& out);

// How many patches it took to read this page.
inline size_t PatchesIn(std::string_view page) { return ByteReader(page).Byte() >> 1; }

// For Cursor: whether this thread's reads give a page and its patches side by side in one row.
void LeavePatchesApart(bool apart);
bool HasPatchesApart(std::string_view row);
// The page that a row stands for, whether its patches are apart or not. It lasts until this thread
// next reads or patches a page.
std::string_view Patched(std::string_view row);

std::shared_ptr<rocksdb::MergeOperator> MakePatchOperator();

}  // namespace refold
