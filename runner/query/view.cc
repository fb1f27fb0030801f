#include "runner/query/view.h"

#include <fmt/core.h>

#include "refold/error.h"
#include "runner/engine/job_store.h"
#include "runner/engine/null_fields.h"
#include "runner/spec/definition.h"
#include "storage/base/text.h"

namespace refold {

std::shared_ptr<const View> View::TryOpen(const std::shared_ptr<const Job>& job) {
  const StateFolder folder(job->state);
  const uint64_t reported = folder.ReportedGeneration();
  for (std::vector<ShardVersion> tried;;) {
    const std::shared_ptr<Database> database = folder.OpenForReading();
    if (!database) return nullptr;
    try {
      return std::make_shared<View>(job, database, reported);
    } catch (const Error&) {
      // A commit since may have removed the shards that this head names.
      const Head head = ReadCommittedHead(Snapshot(database), reported);
      if (std::exchange(tried, head.shards) == head.shards) throw;
    }
  }
}

std::shared_ptr<const View> View::Open(const std::shared_ptr<const Job>& job) {
  if (std::shared_ptr<const View> view = TryOpen(job)) return view;
  throw Error(fmt::format("{} has no results yet in {}; `refold run` computes them",
                          Printable(job->name), Printable(job->state.string())));
}

View::View(std::shared_ptr<const Job> job, std::shared_ptr<Database> database, uint64_t at_least)
    : job_(std::move(job)),
      snapshot_(std::move(database)),
      head_(ReadCommittedHead(snapshot_, at_least)),
      shards_(snapshot_, head_),
      spec_difference_(DescribeDifference(head_.fingerprint, job_->fingerprint)),
      scratch_folder_(StateFolder(job_->state).ScratchFolder()) {
  if (!spec_difference_.empty()) job_ = ReviveJob(head_.definition, head_.fingerprint, *job_);
}

const PlacementOrder& View::order() const {
  std::call_once(order_loaded_, [&] {
    if (!HasLists(job_->reducer)) return;
    std::vector<SegmentId> sequence;
    ForEachFile(snapshot_, [&](FileRow&& file) {
      sequence.insert(sequence.end(), file.segments.begin(), file.segments.end());
    });
    order_ = PlacementOrder(std::move(sequence));
  });
  return order_;
}

std::vector<std::string> View::Warnings() const {
  std::vector<std::string> warnings;
  if (spec_difference_.empty()) warnings = NullFieldWarnings(*job_, head_.counters);
  if (head_.held > 0) {
    warnings.push_back(
        fmt::format("the result is incomplete: {} held; `refold inspect status` says why",
                    Counted(head_.held, "file")));
  }
  if (!spec_difference_.empty()) {
    warnings.push_back(fmt::format("this is the result from before {}; `refold run` rebuilds it",
                                   spec_difference_));
  }
  return warnings;
}

}  // namespace refold
