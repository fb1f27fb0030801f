#include <fmt/core.h>

#include "runner/engine/dry_run.h"
#include "runner/engine/null_fields.h"
#include "runner/engine/source.h"
#include "runner/inspect/decode.h"
#include "runner/inspect/upkeep.h"
#include "runner/inspect/views.h"
#include "storage/base/text.h"
#include "storage/feed.h"

// The views that read only the catalog and the feed.
namespace refold {
namespace {

using State = FileRow::State;

Cell StateCell(State state) {
  return Cell::Text(state == State::kHeld      ? "held"
                    : state == State::kPending ? "pending"
                                               : "current");
}

Cell AgeCell(int64_t nanos) {
  Cell age = Cell::Seconds(std::max<int64_t>(nanos, 0));
  const int64_t minutes = nanos / 60'000'000'000;
  if (minutes >= 2) {
    age.text = minutes < 120       ? Counted(minutes, "minute")
               : minutes < 48 * 60 ? Counted(minutes / 60, "hour")
                                   : Counted(minutes / (24 * 60), "day");
  }
  return age;
}

Cell CountersCell(const Counters& counters) {
  Cell cell{Json::ObjectOf(counters)};
  for (const auto& [name, amount] : counters) {
    cell.text += fmt::format("{}{}={}", cell.text.empty() ? "" : " ", Printable(name), amount);
  }
  return cell;
}

// Returns whether a run would have nothing to do.
bool AddChangedFiles(const Inspection& inspection, const Catalog& catalog, Sheet& sheet) {
  Table& table = sheet.AddTable("changed_since", {"path", "change"}, inspection.Page(20));
  if (!inspection.view.spec_difference().empty()) return false;
  try {
    for (const Preview::File& file : ChangedFiles(inspection.view.job(), catalog)) {
      if (table.Admit()) table.Add({Cell::Text(file.path), Cell::Text(file.reason)});
    }
  } catch (const Error& error) {
    sheet.Note(error.what());
    return false;
  }
  return table.rows_met() == 0;
}

std::vector<Cell> HistoryRow(const UpdateRecord& update) {
  return {Cell::Number(update.generation),     Cell::Time(update.committed_at),
          Cell::Number(update.files.added),    Cell::Number(update.files.changed),
          Cell::Number(update.files.removed),  Cell::Hidden(update.files.held),
          Cell::Hidden(update.bytes_read),     Cell::Bytes(update.bytes_mapped),
          Cell::Hidden(update.records_mapped), Cell::Hidden(update.keys_reduced),
          Cell::Number(update.keys_changed),   Cell::Seconds(update.scan_nanos),
          Cell::Seconds(update.map_nanos),     Cell::Seconds(update.reduce_nanos),
          Cell::Text(update.trigger)};
}

}  // namespace

void InspectStatus(const Inspection& inspection, Sheet& sheet) {
  const View& view = inspection.view;
  const Head& head = view.head();
  const Catalog catalog(view.snapshot());
  const Sources sources = OpenSources(view.job());
  Table& problems = sheet.AddTable("problems", {"state", "path", "cause"}, inspection.Page());
  catalog.ForEachTroubledFile([&](FileRow&& file) {
    if (!problems.Admit()) return;
    // The cause starts with the path.
    problems.Add({StateCell(file.state),
                  Cell::Hidden(sources[file.name.input]->Describe(file.name.path).full_path),
                  Cell::Text(file.problem)});
  });
  const bool up_to_date = AddChangedFiles(inspection, catalog, sheet);
  sheet.Add("updated", Cell::Time(head.committed_at))
      .Add("age", AgeCell(NowNanos() - head.committed_at))
      .Add("up_to_date", Cell::Flag(up_to_date))
      .Add("files", Cell::Number(head.files))
      .Add("held", Cell::Number(head.held))
      .Add("pending", Cell::Number(head.pending))
      .Add("bytes", Cell::Bytes(head.bytes))
      .Add("records", Cell::Number(head.records))
      .Add("skipped", Cell::Number(head.skipped))
      .Add("keys", Cell::Number(head.keys))
      .Add("counters", CountersCell(JobCounters(head.counters)))
      .Add("columns", Cell::Hidden(Json::ArrayOf(view.job().reducer.header)))
      .Add("state", Cell::Text(view.job().state.string()));
  if (!head.shards.empty()) sheet.Add("shards", Cell::Number(head.shards.size()));
  if (!view.spec_difference().empty()) {
    sheet.Note(fmt::format("the next run rebuilds it, because {}", view.spec_difference()));
  }
}

void InspectFiles(const Inspection& inspection, Sheet& sheet) {
  const Job& job = inspection.view.job();
  const Catalog catalog(inspection.view.snapshot());
  const Sources sources = OpenSources(job);
  Table& table = sheet.AddTable(
      "files", {"input", "path", "state", "segments", "bytes", "records", "skipped", "problem"},
      inspection.Page(1000));
  for (const PackedFile& packed : catalog.files()) {
    if (!table.Admit()) continue;
    const FileRow file = packed.Unpack();
    const FileName& name = file.name;
    SegmentRow total;
    for (const SegmentId id : file.segments) {
      const SegmentRow segment = catalog.segment(id);
      total.bytes += segment.bytes;
      total.records += segment.records;
      total.skipped += segment.skipped;
    }
    table.Add({InputCell(job, name), Cell::Text(sources[name.input]->Describe(name.path).full_path),
               StateCell(file.state), Cell::Number(file.segments.size()), Cell::Bytes(total.bytes),
               Cell::Number(total.records), Cell::Number(total.skipped),
               file.problem.empty() ? Cell() : Cell::Text(file.problem)});
  }
}

void InspectHistory(const Inspection& inspection, Sheet& sheet) {
  Table& table = sheet.AddTable("updates",
                                {"generation", "committed", "added", "changed", "removed", "held",
                                 "bytes_read", "bytes_mapped", "records_mapped", "keys_reduced",
                                 "keys_changed", "scan", "map", "reduce", "trigger"},
                                inspection.Page(20));
  for (uint64_t generation = inspection.view.head().generation; !table.has_more(); --generation) {
    const std::optional<UpdateRecord> update =
        ReadUpdateRecord(inspection.view.snapshot(), generation);
    if (!update) break;
    if (table.Admit()) table.Add(HistoryRow(*update));
  }
}

void InspectStorage(const Inspection& inspection, Sheet& sheet) {
  const View& view = inspection.view;
  Table& table = sheet.AddTable("families", {"family", "files", "bytes", "unflushed_bytes"});
  for (size_t family = 0; family < kFamilyNames.size(); ++family) {
    const Database::Usage usage = view.shards().UsageOf(static_cast<Family>(family));
    table.Add({Cell::Text(kFamilyNames[family]), Cell::Number(usage.files),
               Cell::Bytes(usage.bytes), Cell::Bytes(usage.unflushed_bytes)});
  }
  sheet.Add("state", Cell::Text(view.job().state.string()))
      .Add("bytes_on_disk", Cell::Bytes(BytesBelow(view.job().state)))
      .Add("input_bytes", Cell::Bytes(view.head().bytes));
}

}  // namespace refold
