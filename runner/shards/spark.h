#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "runner/shards/cluster.h"

namespace refold {

struct SparkOptions {
  std::string master;
  std::vector<std::string> settings;  // "spark.speculation=true"
  uint64_t task_memory = 0;
};

// One Spark application, which starts with the first round and ends with this object.
std::unique_ptr<Cluster> MakeSparkCluster(SparkOptions options);

}  // namespace refold
