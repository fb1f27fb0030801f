#include "runner/engine/whole_stream.h"

#include "refold/error.h"
#include "runner/output/row_assembler.h"
#include "runner/output/row_sorter.h"
#include "storage/base/parallel.h"
#include "storage/merger.h"
#include "storage/stream_rows.h"

namespace refold {
namespace {

// Returns the number of keys.
uint64_t FeedEverything(const ReduceSetting& setting, const Catalog& catalog,
                        const PlacementOrder& order, const Limits& limits, StreamReducer& reducer,
                        Spool& input, const std::function<void()>& after_key) {
  std::map<SegmentId, int64_t> weights;
  for (const SegmentId id : order.sequence()) ++weights[id];
  std::vector<WeightedRun> runs;
  for (const auto& [id, weight] : weights) {
    for (const StoredRun& run : catalog.segment(id).runs) {
      runs.push_back(run.Weighted(setting.snapshot, weight));
    }
  }
  MergeLimits merge = limits.merge;
  merge.scratch = setting.scratch;
  merge.check_stop = setting.check_stop;
  const RunSet run_set(std::move(runs), merge);

  GroupBuffer group(setting.job.reducer.columns.size(), order, setting.scratch);
  Buffer key;
  uint64_t keys = 0;
  const auto end_key = [&] {
    if (key.empty()) return;
    group.End();
    reducer.Feed(group, input);
    after_key();
    ++keys;
  };
  for (Merger merger(run_set, "", kEndBound); merger.NextBatch();) {
    setting.check_stop();
    for (const Entry* entry : merger.entries()) {
      if (entry->key != key.view()) {
        end_key();
        key.Clear();
        key.Append(entry->key);
        group.Begin(key.view());
      }
      group.Add(*entry);
    }
  }
  end_key();
  return keys;
}

Counters RunPartitions(const ReduceSetting& setting, size_t threads, StreamReducer& reducer,
                       const std::function<StreamReducer::Lines(size_t)>& lines_of, Spool& output) {
  std::vector<Counters> counters(reducer.partitions());
  std::atomic<size_t> next = 0;
  std::atomic<bool> failed = false;
  const auto check_stop = [&] {
    setting.check_stop();
    if (failed) throw Error("cancelled", Error::Kind::kInterrupted);
  };
  const auto run = [&] {
    for (size_t partition = next++; partition < counters.size() && !failed; partition = next++) {
      RowWriter rows([&](std::string_view packed) { output.Begin(partition).Append(packed); });
      counters[partition] =
          reducer.Run(lines_of(partition), partition, check_stop, [&](std::string_view line) {
            const auto [key, value] = reducer.Split(line);
            rows.AddText(key);
            StreamReducer::EndRow(value, rows);
          });
      rows.Flush();
      output.Close(partition);
    }
  };
  RunOnThreads(std::min(threads, counters.size()), run, [&] { failed = true; });
  Counters total;
  for (const Counters& part : counters) AddCounters(total, part);
  return total;
}

// Makes the results family hold just these rows.
ReduceWork StoreByKey(const ReduceSetting& setting, const Limits& limits, const Spool& rows,
                      size_t partitions) {
  RowSorter sorter({{.column = 0}}, {}, limits, {setting.scratch.folder});
  RowAssembler assembler(
      [&](std::span<const Value> cells, std::string_view packed) { sorter.Add(cells, packed); });
  for (size_t partition = 0; partition < partitions; ++partition) {
    rows.ForEachPiece(partition, [&](std::string_view packed) {
      setting.check_stop();
      assembler.Add(packed);
    });
  }

  KeyReducer results(setting, 0);
  Cursor old = setting.snapshot.Open(Family::kResults, /*bulk=*/true);
  old.Seek("");
  const auto drop_keys_before = [&](std::string_view kept) {
    for (; old.valid(); old.Next()) {
      const ResultRowKey stored = ResultRowKey::Parse(old.key());
      if (stored.key > kept) return;
      if (stored.piece != 0 || stored.key == kept) continue;
      results.BeginRows(stored.key);
      results.EndRows(stored.key);
    }
  };
  Key open_key;
  Key key;
  RowWriter* writer = nullptr;
  sorter.Finish([&](std::string_view packed) {
    ByteReader cells(packed);
    if (key.Clear().AddText(ReadCell(cells).text).encoded() != open_key.encoded()) {
      setting.check_stop();
      if (writer != nullptr) results.EndRows(open_key.encoded());
      std::swap(open_key, key);
      drop_keys_before(open_key.encoded());
      writer = &results.BeginRows(open_key.encoded());
    }
    writer->AddPacked(packed);
    return true;
  });
  if (writer != nullptr) results.EndRows(open_key.encoded());
  drop_keys_before(kEndBound);
  return results.Finish();
}

}  // namespace

ReduceWork ReduceWholeStream(const ReduceSetting& setting, const Catalog& catalog,
                             const Delta& delta, const Limits& limits) {
  const std::unique_ptr<Reducer> made = setting.job.new_reducer();
  auto& reducer = dynamic_cast<StreamReducer&>(*made);
  Spool output(reducer.partitions(), setting.scratch);
  uint64_t keys = 0;
  Counters counters;
  {
    Spool input(reducer.partitions(), setting.scratch);
    const auto feed = [&](const std::function<void()>& after_key) {
      keys = FeedEverything(setting, catalog, delta.after, limits, reducer, input, after_key);
    };
    // A lone script can work while the merge goes on.
    const StreamReducer::Lines as_merged = [&](const StreamReducer::LineSink& write) {
      feed([&] { input.Drain(write); });
      input.ForEachPiece(0, write);
    };
    const bool is_lone = reducer.partitions() == 1;
    if (!is_lone) feed([] {});
    const auto lines_of = [&](size_t partition) {
      return is_lone ? as_merged : StreamReducer::LinesOf(input, partition);
    };
    counters = RunPartitions(setting, limits.threads, reducer, lines_of, output);
  }
  ReduceWork work = StoreByKey(setting, limits, output, reducer.partitions());
  work.keys_reduced = keys;
  work.counters = counters;
  AddCounters(work.counters, ReadStreamSummary(setting.snapshot).counters, -1);
  work.reordered = StageStream(setting.snapshot, output, reducer.partitions(), std::move(counters),
                               setting.transaction);
  return work;
}

}  // namespace refold
