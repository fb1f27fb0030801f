#include "runner/shards/task.h"

#include "runner/shards/map_task.h"
#include "runner/shards/shard_task.h"
#include "storage/base/text.h"

namespace refold {

void RunTask(const std::filesystem::path& round_folder, size_t number, const Limits& limits,
             Monitor& monitor) {
  const Round round(round_folder);
  if (!round.Has(Round::kHeader)) {
    throw Error("there are no tasks in " + Printable(round_folder.string()) +
                "; every machine must see the job's state at the same path");
  }
  if (round.Has(Round::Result(number))) return;
  try {
    const auto header = round.Read<RoundHeader>(Round::kHeader);
    const Job job = header.LoadJob();
    if (header.kind == RoundHeader::Kind::kMap) {
      RunMapTask(round, number, {job, OpenSources(job), limits}, monitor);
    } else {
      RunShardTask(round, number, job, limits, monitor);
    }
  } catch (const std::exception& error) {
    round.Write(Round::Failure(number), std::string(error.what()));
    throw;
  }
}

}  // namespace refold
