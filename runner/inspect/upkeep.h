#pragma once

#include <filesystem>
#include <memory>

#include "runner/engine/job_store.h"
#include "runner/engine/monitor.h"
#include "runner/inspect/sheet.h"
#include "runner/query/view.h"

namespace refold {

// Copies the view's generation into `folder`, which must be new or empty. It needs no lock.
Sheet BackUp(const View& view, const std::filesystem::path& folder, const Monitor& monitor);

// Rewrites the job's database without its garbage.
Sheet Compact(const Job& job, JobStore& store);

// Of all files below a folder, while they may come and go.
uint64_t BytesBelow(const std::filesystem::path& folder);

}  // namespace refold
