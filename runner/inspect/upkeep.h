#pragma once

#include <filesystem>
#include <memory>

#include "runner/engine/monitor.h"
#include "runner/inspect/sheet.h"
#include "runner/query/view.h"

namespace refold {

// Copies the view's generation into `folder`, which must be new or empty. It needs no lock.
Sheet BackUp(const View& view, const std::filesystem::path& folder, const Monitor& monitor);

// Rewrites the job's database without its garbage. The caller is its writer.
Sheet Compact(const Job& job, Database& database);

// Of all files below a folder, while they may come and go.
uint64_t BytesBelow(const std::filesystem::path& folder);

}  // namespace refold
