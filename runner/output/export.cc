#include "runner/output/export.h"

#include "runner/engine/decimal_marks.h"
#include "runner/output/parallel_export.h"
#include "runner/output/row_assembler.h"
#include "runner/output/row_formatter.h"
#include "runner/output/row_sorter.h"
#include "runner/query/result_cursor.h"
#include "storage/stream_rows.h"

namespace refold {
namespace {

using Ranking = ReducerTraits::Ranking;

std::vector<OutputSpec::SortKey> SortOrder(const Job& job, const OutputSpec& output) {
  std::vector<OutputSpec::SortKey> order = output.sort_by;
  for (size_t part = 0; job.reducer.ranking == Ranking::kDescending && part < job.key().size();
       ++part) {
    order.push_back({part, true});
  }
  return order;
}

// A ranked row has the same position in a scan of part of the keys as in the whole.
uint64_t OccurrencesBefore(const View& view, const KeyRange& range) {
  const Ranking ranking = view.job().reducer.ranking;
  if (ranking == Ranking::kNone) return 0;
  const KeyRange before =
      ranking == Ranking::kAscending ? KeyRange{"", range.from} : KeyRange{range.to};
  if (before.from >= before.to) return 0;
  uint64_t occurrences = 0;
  for (ResultCursor cursor(view, before); cursor.NextKey();) {
    occurrences += static_cast<uint64_t>(cursor.occurrences());
  }
  return occurrences;
}

RowFormatter::Drain DrainTo(const TextSink& sink) {
  return [&sink](Buffer& text) { sink(text.view()); };
}

}  // namespace

void Export(const View& view, const OutputSpec& output, const KeyRange& range, const Limits& limits,
            Monitor& monitor, const TextSink& sink) {
  const Job& job = view.job();
  const Database::Usage usage = view.shards().UsageOf(ResultFamily(job));
  monitor.Begin(Monitor::Stage::kWriting, usage.bytes + usage.unflushed_bytes);
  RowFormatter formatter(job, output, /*positions=*/true, DrainTo(sink));
  formatter.WriteHeader();
  const std::vector<OutputSpec::SortKey> order = SortOrder(job, output);
  // All the rows of a reducer that sees everything keep the order in which it wrote them.
  const bool as_written =
      job.reducer.feeding == ReducerTraits::Feeding::kEverything && range.is_everything();
  if (order.empty() && !output.where && !output.limit && range.is_everything() && !as_written) {
    formatter.Flush();
    return ExportInParallel(view, output, limits, monitor, sink);
  }

  formatter.set_rows_before(OccurrencesBefore(view, range));
  std::optional<RowSorter> sorter;
  if (!order.empty()) sorter.emplace(order, output.limit, limits, view.scratch(0));
  const char mark = MarkOfTextCells(job, view.head().counters);
  RowAssembler shaper([&](std::span<const Value> cells, std::string_view packed) {
    if (output.where && !output.where(cells, mark)) return;
    sorter ? sorter->Add(cells, packed) : formatter.Write(packed);
  });
  RowWriter rows([&](std::string_view packed) {
    monitor.CheckStop();
    sorter || output.where ? shaper.Add(packed) : formatter.Write(packed);
  });
  if (as_written) {
    ReadStream(view.snapshot(), 0, [&](std::string_view packed) {
      rows.AddPacked(packed);
      return !formatter.is_full();
    });
  } else {
    for (ResultCursor cursor(view, range, limits.group_bytes);
         !formatter.is_full() && cursor.NextKey();) {
      cursor.WriteRows(rows);
    }
  }
  rows.Flush();
  if (sorter) {
    sorter->Finish([&](std::string_view packed) {
      monitor.CheckStop();
      formatter.Write(packed);
      return !formatter.is_full();
    });
  }
  formatter.Flush();
}

bool ExportKeys(const View& view, const OutputSpec& output, std::span<const KeyRange> keys,
                const TextSink& sink) {
  RowFormatter formatter(view.job(), output, /*positions=*/false, DrainTo(sink));
  RowWriter rows([&](std::string_view packed) { formatter.Write(packed); });
  bool found = false;
  for (const KeyRange& range : keys) {
    for (ResultCursor cursor(view, range); cursor.NextKey(); cursor.WriteRows(rows)) {
      if (!std::exchange(found, true)) formatter.WriteHeader();
    }
  }
  rows.Flush();
  formatter.Flush();
  return found;
}

}  // namespace refold
