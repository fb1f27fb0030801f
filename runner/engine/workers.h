#pragma once

#include <memory>
#include <span>

#include "runner/engine/job_store.h"
#include "runner/engine/map_stage.h"
#include "runner/engine/reduce_stage.h"

namespace refold {

// Those who map, merge and reduce for one update: this process's threads on the job's own database,
// or tasks on its shards. Nothing that they do shows until the update commits `head`.
class Workers {
 public:
  virtual ~Workers() = default;

  virtual MapResult Map(const FileReader::Setting& setting,
                        std::span<const PlannedFile* const> files) = 0;
  // Call one of these two before the commit: Reduce if the edits make a new generation.
  virtual ReduceWork Reduce(const ReduceSetting& setting, const Delta& delta,
                            const FileEdits& edits, Head& head) = 0;
  virtual void KeepSegments(const FileEdits& edits, Head& head) = 0;
};

std::unique_ptr<Workers> MakeThreadWorkers(JobStore& store, const Limits& limits, Monitor& monitor);

}  // namespace refold
