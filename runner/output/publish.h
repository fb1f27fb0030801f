#pragma once

#include "runner/output/export.h"

namespace refold {

// Brings the job's output file up to date with `view`, atomically and durably, unless it already
// is or a file is held. True if it was written. Only the state's writer may call it.
bool Publish(const Job& job, const View& view, const Limits& limits, Monitor& monitor);

// The same for a reader, whose output is not the writer's. It keeps no record, so it always writes.
void PublishCopy(const Job& job, const View& view, const Limits& limits, Monitor& monitor);

// Throws a usage Error if the job's output exists and is among the files that it reads.
void RefuseOutputAmongInputs(const Job& job);

}  // namespace refold
