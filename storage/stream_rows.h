#pragma once

#include <functional>
#include <string_view>

#include "storage/base/spool.h"
#include "storage/catalog_rows.h"
#include "storage/transaction.h"

// The stream family, for a reducer that sees everything: its packed rows in the order in which it
// wrote them, at (partition + 1, piece). The row (0, 0) is the summary.
namespace refold {

struct StreamSummary {
  Counters counters;
  std::vector<Digest> partitions;

  static void Fields(auto& self, auto&& visit) { visit(self.counters, self.partitions); }
};

// Empty before the first commit.
StreamSummary ReadStreamSummary(const Snapshot& snapshot);

// Stages `rows`, a lane per partition, in place of those that differ. True if any does.
bool StageStream(const Snapshot& snapshot, const Spool& rows, size_t partitions, Counters counters,
                 Transaction& transaction);

// Hands out a partition's rows, padded and whole, until `visit` returns false.
void ReadStream(const Snapshot& snapshot, size_t partition,
                const std::function<bool(std::string_view packed)>& visit);

}  // namespace refold
