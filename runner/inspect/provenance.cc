#include <fmt/core.h>

#include "runner/inspect/decode.h"
#include "runner/inspect/rereader.h"
#include "runner/inspect/stored_entries.h"
#include "runner/inspect/views.h"

// The views that lead back to the input's records.
namespace refold {
namespace {

constexpr uint64_t kResultRowsShown = 10;

// People read "path:line" in the one column; programs get the line from the next.
Cell PlaceCell(const SourceFile& file, uint64_t line) {
  Cell place = Cell::Text(file.full_path);
  if (line > 0) place.text += fmt::format(":{}", line);
  return place;
}

Cell LineCell(uint64_t line) { return line > 0 ? Cell::Hidden(line) : Cell(); }

// What some segments gave the key, as their stored runs tell.
struct Contribution {
  int64_t values = 0;
  std::map<size_t, Sum> sums;  // by column

  void Add(const Contribution& more) {
    values += more.values;
    for (const auto& [column, sum] : more.sums) {
      Buffer encoded;
      sum.Encode(encoded);
      sums[column].AddEncoded(encoded.view());
    }
  }
};

// Of the segments that hold one of the keys. It reads one page of each run, or a few.
std::map<SegmentId, Contribution> FindContributions(const Inspection& inspection,
                                                    const Catalog& catalog,
                                                    std::span<const KeyRange> keys) {
  const View& view = inspection.view;
  std::map<SegmentId, Contribution> found;
  for (const auto& [id, placements] : PlacementsOf(catalog)) {
    inspection.monitor.CheckStop();
    GroupSize size(view.job().reducer);
    for (const KeyRange& range : keys) {
      const auto entries = RunEntries(view, catalog, {{id, 1}}, range, inspection.question.limits);
      while (const Entry* entry = entries->Next()) {
        size.Add(*entry);
        Contribution& contribution = found[id];
        contribution.values = size.values();
        if (HasSum(ColumnOf(view.job().reducer, *entry))) {
          contribution.sums[entry->column].AddEncoded(entry->payload);
        }
      }
    }
  }
  return found;
}

// The table "files", with a column for each of the reducer's sums.
class FileTotals {
 public:
  FileTotals(const Inspection& inspection, Sheet& sheet) : job_(inspection.view.job()) {
    std::vector<std::string> columns = {"input", "path", "values"};
    for (size_t i = 0; i < job_.reducer.columns.size(); ++i) {
      if (HasSum(job_.reducer.columns[i])) summed_.push_back(i);
    }
    for (const size_t column : summed_) {
      columns.push_back(summed_.size() == 1 ? "sum"
                                            : "sum for " + ColumnName(job_.reducer, column));
    }
    columns.emplace_back("changed_since");
    const Window page = inspection.Page();
    table_ = &sheet.AddTable(
        "files", std::move(columns),
        {.limit = std::max<uint64_t>(page.limit, 100), .memory_bytes = page.memory_bytes});
  }

  void Add(const FileRow& file, const Contribution& total, Rereader& rereader) {
    if (!table_->Admit()) return;
    std::vector<Cell> row = {InputCell(job_, file.name),
                             Cell::Text(rereader.Describe(file).full_path),
                             Cell::Number(total.values)};
    for (const size_t column : summed_) {
      row.push_back(total.sums.contains(column) ? SumCell(total.sums.at(column)) : Cell());
    }
    row.push_back(rereader.HasChanged(file) ? Cell::Flag(true) : Cell::Hidden(false));
    table_->Add(std::move(row));
  }

  uint64_t files() const { return table_->rows_met(); }

 private:
  const Job& job_;
  std::vector<size_t> summed_;
  Table* table_;
};

}  // namespace

void InspectWhy(const Inspection& inspection, Sheet& sheet) {
  const Job& job = inspection.view.job();
  const std::vector<KeyRange> keys = KeysNamed(job, inspection.question.key);
  const Catalog catalog(inspection.view.snapshot());
  const std::map<SegmentId, Contribution> found = FindContributions(inspection, catalog, keys);
  AddResultRows(inspection.view, keys, {.limit = kResultRowsShown}, sheet);
  FileTotals totals(inspection, sheet);

  Rereader rereader(inspection, catalog);
  const auto make_row = [&](const FileRow& file, const Rereader::Found& record) {
    const bool has_line = record.line > 0;
    return std::vector{InputCell(job, file.name), PlaceCell(rereader.Describe(file), record.line),
                       LineCell(record.line), has_line ? Cell::Number(record.emits) : Cell(),
                       has_line ? Cell::Excerpt(record.text) : Cell()};
  };
  rereader.Fill(
      {keys, [&](const SegmentRow& segment) { return found.contains(segment.id); },
       sheet.AddTable("records", {"input", "path", "line", "values", "text"}, inspection.Page()),
       make_row});

  int64_t values = 0;
  for (const PackedFile& packed : catalog.files()) {
    const FileRow file = packed.Unpack();
    std::optional<Contribution> total;
    for (const SegmentId id : file.segments) {
      if (found.contains(id)) (total ? *total : total.emplace()).Add(found.at(id));
    }
    if (!total) continue;
    totals.Add(file, *total, rereader);
    values += total->values;
  }
  sheet.Add("values", Cell::Number(values))
      .Add("from_files", Cell::Number(totals.files()))
      .Add("bytes_reread", Cell::Bytes(rereader.bytes_reread()));
  rereader.AddNotes(sheet);
  if (found.empty()) sheet.Fail();
}

void InspectSkipped(const Inspection& inspection, Sheet& sheet) {
  const Catalog catalog(inspection.view.snapshot());
  sheet.Add("skipped", Cell::Number(catalog.head().skipped));
  Rereader rereader(inspection, catalog);
  const auto make_row = [&](const FileRow& file, const Rereader::Found& record) {
    return std::vector{PlaceCell(rereader.Describe(file), record.line), LineCell(record.line),
                       Cell::Text(record.rejection), Cell::Excerpt(record.text)};
  };
  rereader.Fill({{},
                 [](const SegmentRow& segment) { return segment.skipped > 0; },
                 sheet.AddTable("records", {"path", "line", "reason", "text"}, inspection.Page()),
                 make_row});
  rereader.AddNotes(sheet);
}

}  // namespace refold
