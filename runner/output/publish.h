#pragma once

#include "runner/output/export.h"

namespace refold {

// Whether `path` leads to a device, a pipe or an open descriptor, as /dev/fd/3 does. Such a thing
// must be written to, never replaced.
bool IsStream(std::filesystem::path path);

// Gives `write` a sink for the whole content of `path`: a stream, or else a file that is replaced
// atomically and durably. Returns its stat.
FileStat WriteOutput(const std::filesystem::path& path,
                     const std::function<void(const TextSink&)>& write);

// Brings the job's output file up to date with `view`, atomically and durably, unless it already
// is or a file is held. True if it was written. Only the state's writer may call it.
bool Publish(const Job& job, const View& view, const Limits& limits, Monitor& monitor);

// The same for a reader, whose output is not the writer's. It keeps no record, so it always writes.
void PublishCopy(const Job& job, const View& view, const Limits& limits, Monitor& monitor);

// Throws a usage Error if the job's output exists and is among the files that it reads.
void RefuseOutputAmongInputs(const Job& job);

}  // namespace refold
