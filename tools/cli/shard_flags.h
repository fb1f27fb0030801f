#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runner/shards/cluster.h"
#include "tools/cli/job_flags.h"

namespace refold {

// The flags that spread a job over shards and machines.
struct ShardFlags {
  void Declare(Flags& flags);
  // Throws a usage Error if they do not fit each other, or these jobs.
  void Check(const std::vector<std::shared_ptr<const Job>>& jobs) const;
  // Null without --spark.
  std::unique_ptr<Cluster> MakeCluster(const JobFlags& job_flags) const;

  std::optional<uint64_t> shards;
  std::optional<std::string> spark;
  std::vector<std::string> spark_settings;
};

}  // namespace refold
