#include "tools/cli/shard_flags.h"

#include <fmt/core.h>

#include "runner/shards/spark.h"
#include "storage/base/text.h"
#include "storage/shard.h"
#include "storage/state_folder.h"

namespace refold {
namespace {

bool HasShards(const Job& job) {
  std::shared_ptr<Database> database = StateFolder(job.state).OpenForReading();
  return database && !ReadCommittedHead(Snapshot(std::move(database)), 0).shards.empty();
}

}  // namespace

void ShardFlags::Declare(Flags& flags) {
  flags.Number("--shards", shards, "Keep the state in N shards from now on; 0 for none");
  flags.Option("--spark", "MASTER", spark,
               "Run the tasks on Apache Spark, as in spark://host:7077");
  flags.Repeatable("--spark-conf", "KEY=VALUE", spark_settings,
                   "A Spark property, as in spark.task.cpus=4");
}

void ShardFlags::Check(const std::vector<std::shared_ptr<const Job>>& jobs) const {
  const auto refuse = [](const std::string& why) { throw Error(why, Error::Kind::kUsage); };
  if (shards > kMaxShards) refuse(fmt::format("--shards is past the limit of {}", kMaxShards));
  if (!spark && !spark_settings.empty()) refuse("--spark-conf needs --spark MASTER");
  for (const std::shared_ptr<const Job>& job : jobs) {
    if (!spark || (shards ? *shards > 0 : HasShards(*job))) continue;
    refuse(
        fmt::format("--spark needs {} to have shards; add --shards N, with N about the number "
                    "of tasks that the cluster runs at once",
                    Printable(job->name)));
  }
}

std::unique_ptr<Cluster> ShardFlags::MakeCluster(const JobFlags& job_flags) const {
  if (!spark) return nullptr;
  return MakeSparkCluster(
      {*spark, spark_settings, job_flags.memory.value_or(Limits::kDefaultMemory)});
}

}  // namespace refold
