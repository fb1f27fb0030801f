#pragma once

#include <filesystem>
#include <functional>
#include <span>

#include "runner/engine/limits.h"
#include "runner/shards/cluster.h"
#include "runner/shards/round.h"

namespace refold {

// Gets the rounds of one update done. Their folders last as long as it does.
class Dispatcher {
 public:
  using LocalTask = std::function<void(size_t number, const Limits& limits)>;

  // `home` is the folder of the job's database. `cluster` may be null.
  Dispatcher(const std::filesystem::path& home, const Limits& limits, Cluster* cluster,
             Monitor& monitor);
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;
  ~Dispatcher();

  Round NewRound(const RoundHeader& header);
  // Returns once each has left its result. Throws a task's own error, or else the cluster's.
  void Run(const Round& round, std::span<const size_t> numbers, const LocalTask& task) const;
  // The same, without the cluster.
  void RunHere(std::span<const size_t> numbers, const LocalTask& task) const;

 private:
  void RemoveRounds() const;

  std::filesystem::path folder_;
  const Limits& limits_;
  Cluster* cluster_;
  Monitor& monitor_;
};

}  // namespace refold
