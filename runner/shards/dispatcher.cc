#include "runner/shards/dispatcher.h"

#include <algorithm>

#include "storage/base/parallel.h"
#include "storage/catalog.h"

namespace refold {
namespace fs = std::filesystem;

Dispatcher::Dispatcher(const fs::path& home, const Limits& limits, Cluster* cluster,
                       Monitor& monitor)
    : folder_(fs::absolute(home) / "tasks"), limits_(limits), cluster_(cluster), monitor_(monitor) {
  RemoveRounds();
}

Dispatcher::~Dispatcher() { RemoveRounds(); }

// Twins may still be writing there. What is left goes next time.
void Dispatcher::RemoveRounds() const {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

Round Dispatcher::NewRound(const RoundHeader& header) {
  // A task that outlived an earlier update must not be able to answer for one of this.
  Round round(folder_ / NewIdentity());
  fs::create_directories(round.folder());
  round.Write(Round::kHeader, header);
  return round;
}

void Dispatcher::Run(const Round& round, std::span<const size_t> numbers,
                     const LocalTask& task) const {
  if (cluster_ == nullptr || numbers.empty()) return RunHere(numbers, task);
  const std::optional<std::string> trouble = cluster_->Run(round.folder(), numbers, monitor_);
  if (!trouble) return;
  for (const size_t number : numbers) {
    if (round.Has(Round::Failure(number)) && !round.Has(Round::Result(number))) {
      throw Error(round.Read<std::string>(Round::Failure(number)));
    }
  }
  throw Error(*trouble);
}

void Dispatcher::RunHere(std::span<const size_t> numbers, const LocalTask& task) const {
  if (numbers.empty()) return;
  // The other limits are those of one thread already.
  Limits share = limits_;
  share.threads = share.merge.threads = std::max<size_t>(1, limits_.threads / numbers.size());
  ParallelFor(limits_.threads, numbers.size(), [&](size_t i) { task(numbers[i], share); });
}

}  // namespace refold
