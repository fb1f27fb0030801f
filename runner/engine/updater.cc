#include "runner/engine/updater.h"

#include "runner/engine/decimal_marks.h"
#include "runner/engine/large_values.h"
#include "runner/engine/null_fields.h"
#include "runner/shards/task_workers.h"

namespace refold {
namespace {

void StageGeneration(const Job& job, JobStore& store, const Intake& intake, Limits& limits,
                     Workers& workers, Monitor& monitor, Transaction& transaction, Head& head,
                     UpdateReport& report) {
  const int64_t started = NowNanos();
  const bool from_empty = head.result_generation == 0;
  const Snapshot snapshot(store.database());
  FeedStage feed(transaction, ++head.generation, limits.feed);
  if (from_empty) feed.Reset();

  const Delta delta(job.reducer, store.catalog(), intake.edits);
  const ReduceSetting setting{job,
                              snapshot,
                              transaction,
                              feed,
                              {store.folder().path(), limits.group_bytes},
                              from_empty,
                              /*had_counters=*/!JobCounters(head.counters).empty(),
                              [&] { monitor.CheckStop(); }};
  limits.MakeRoomForValue(LargestValue(head.counters));
  for (const auto& [id, weight] : delta.weights) {
    head.AddSegment(store.catalog().segment(id), weight);
  }
  limits.MakeRoomForValue(LargestValue(head.counters));
  const ReduceWork work = workers.Reduce(setting, delta, intake.edits, head);

  AddCounters(head.counters, work.counters);
  head.keys += work.keys_gained;
  head.committed_at = NowNanos();
  const bool reads_otherwise =
      HasEitherMark(head.counters) != HasEitherMark(store.catalog().head().counters);
  if (from_empty || work.keys_changed > 0 || work.reordered || reads_otherwise) {
    head.result_generation = head.generation;
  }

  report.is_new_generation = true;
  report.generation = head.generation;
  report.committed_at = head.committed_at;
  report.keys_reduced = work.keys_reduced;
  report.keys_changed = work.keys_changed;
  report.reduce_nanos = head.committed_at - started;
  report.reset = feed.is_reset();
  feed.Finish(report, snapshot, head);
}

void ReportIntake(Intake& intake, int64_t nanos, UpdateReport& report) {
  report.files = intake.counts;
  report.bytes_read = intake.work.bytes_read;
  report.bytes_mapped = intake.work.bytes_mapped;
  report.records_mapped = intake.work.records_mapped;
  report.scan_nanos = intake.scan_nanos;
  report.map_nanos = nanos - intake.scan_nanos;
  report.notices = std::move(intake.notices);
}

void ReportShards(const Head& before, const Head& after, UpdateReport& report) {
  for (size_t shard = 0; shard < after.shards.size(); ++shard) {
    if (after.shards[shard] != before.shards[shard]) ++report.shards_updated;
  }
}

void ReportState(const Catalog& catalog, UpdateReport& report) {
  const Head& head = catalog.head();
  report.generation = head.generation;
  report.keys_total = static_cast<uint64_t>(head.keys);
  report.skipped_records = static_cast<uint64_t>(head.skipped);
  report.counters = JobCounters(head.counters);
  report.shards = head.shards.size();
  catalog.ForEachTroubledFile([&](FileRow&& file) {
    (file.state == FileRow::State::kHeld ? report.held : report.pending)
        .push_back(std::move(file.problem));
  });
}

UpdateReport TryUpdate(const Job& job, JobStore& store, const UpdateOptions& options,
                       Monitor& monitor) {
  const int64_t started = NowNanos();
  Limits limits = options.limits;
  UpdateReport report{
      .job = job.name,
      .rebuilt_because = store.Prepare(job, options.rebuild, options.shards, limits)};
  report.trigger =
      report.rebuilt_because.empty() ? options.trigger : "rebuild: " + report.rebuilt_because;
  Head head = store.catalog().head();
  const bool from_empty = head.result_generation == 0;
  const std::unique_ptr<Workers> workers =
      head.shards.empty() ? MakeThreadWorkers(store, limits, monitor)
                          : MakeTaskWorkers(job, store, limits, options.cluster, monitor);

  IntakeOptions intake_options = options.intake;
  if (from_empty) intake_options.written.reset();
  Intake intake =
      TakeInInputs(job, limits, intake_options, head.inputs, *workers, store.catalog(), monitor);
  ReportIntake(intake, NowNanos() - started, report);

  if (from_empty || !intake.edits.empty() || intake.inputs != head.inputs ||
      store.catalog().segments().has_unstored()) {
    // A first result that is ingested is in its final place, and needs no flush and no compaction.
    Transaction transaction(*store.database(), limits.logged_commit_bytes / (from_empty ? 4 : 1));
    if (from_empty || intake.changes_input) {
      StageGeneration(job, store, intake, limits, *workers, monitor, transaction, head, report);
    } else {
      workers->KeepSegments(intake.edits, head);
    }
    ReportShards(store.catalog().head(), head, report);
    head.inputs = std::move(intake.inputs);
    store.Commit(std::move(intake.edits), std::move(head), transaction);
  }
  ReportState(store.catalog(), report);
  report.total_nanos = NowNanos() - started;
  return report;
}

}  // namespace

UpdateReport Update(const Job& job, JobStore& store, const UpdateOptions& options,
                    Monitor& monitor) {
  try {
    return TryUpdate(job, store, options, monitor);
  } catch (...) {
    store.Forget();
    throw;
  }
}

}  // namespace refold
