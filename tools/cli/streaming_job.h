#pragma once

#include <memory>

#include "runner/spec/job.h"
#include "tools/cli/streaming_flags.h"
#include "tools/cli/streaming_output.h"

namespace refold {

// What the user vouches for beyond Hadoop's command line; see the `exec` options of these names.
struct StreamingPromises {
  bool per_line = false;
  bool per_key = false;
};

StreamingOutput OutputOf(const StreamingFlags& flags);

// It may put the scripts' files in the output's own folder. The streaming mapper and reducer must
// be registered.
std::shared_ptr<const Job> MakeStreamingJob(const StreamingFlags& flags, StreamingPromises promises,
                                            const StreamingOutput& output,
                                            const std::optional<std::string>& state);

}  // namespace refold
