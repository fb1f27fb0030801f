#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "storage/database.h"
#include "storage/run.h"
#include "storage/transaction.h"

namespace refold {

// A run in the runs family: page N is the row (id, N), and the row after the last lists them.
struct StoredRun {
  // Stages a run whose pages are ready made.
  class Builder {
   public:
    Builder(TableWriter& writer, uint64_t id) : writer_(writer), id_(id) {}
    void Add(const PageInfo& info, std::string_view page);
    StoredRun Finish();

   private:
    TableWriter& writer_;
    uint64_t id_;
    RunSize size_;
    std::vector<PageInfo> index_;
  };

  uint64_t id = 0;
  RunSize size;

  // Stages what `fill` adds. `id` is above any that the writer has had.
  static StoredRun Write(TableWriter& writer, uint64_t id, size_t page_bytes,
                         const std::function<void(PageBuilder&)>& fill);
  uint64_t stored_bytes() const;
  // `snapshot` must outlive the result.
  WeightedRun Weighted(const Snapshot& snapshot, int64_t weight) const;

  static void Fields(auto& self, auto&& visit) { visit(self.id, self.size); }
};

// Returns their stored bytes.
uint64_t DeleteRuns(std::vector<StoredRun> runs, Transaction& transaction);

}  // namespace refold
