#include <fmt/core.h>

#include <algorithm>

#include "refold/error.h"
#include "runner/input/cell_splitter.h"
#include "runner/input/record_format.h"
#include "runner/input/special_rows.h"
#include "runner/input/table_layout.h"
#include "storage/base/text.h"

namespace refold {
namespace {

// The text, csv and tsv formats: rows of cells, with or without a header.
class TableFormat final : public RecordFormat {
 public:
  TableFormat(const FormatSpec& spec, const FieldList& list) : RecordFormat(spec, list) {
    const bool is_text = spec.type == FormatSpec::Type::kText;
    if (spec.delimiter.find_first_of(is_text ? "\n\r" : "\n\r\"") != std::string::npos) {
      FailInSpec(spec.place, "input.delimiter cannot be " + Quoted(spec.delimiter));
    }
    for (const Field& field : fields()) {
      if (field.number != 0 || spec.header) continue;
      FailInSpec(field.place, fmt::format("without a header there is no field {}; number the "
                                          "fields from 1, or set input.format or input.header",
                                          Quoted(field.name)));
    }
  }

  size_t WholeRecords(std::string_view text, std::string_view layout) override {
    Use(layout);
    const size_t first_quote = layout_.dialect.quoting ? text.find('"') : text.npos;
    size_t whole = WholeLines(text.substr(0, first_quote));
    if (first_quote == text.npos) return whole;
    RowScanner rows(text, layout_.dialect);
    for (size_t end = rows.RowAt(whole).end; end < text.size(); end = rows.RowAt(whole).end) {
      whole = end + 1;
    }
    return whole;
  }

 private:
  std::optional<Preamble> ReadHeader(std::string_view start, bool whole_file) override {
    const std::vector<FieldRef> wanted(fields().begin(), fields().end());
    return FindTableLayout(spec(), wanted, start, whole_file);
  }

  void Use(std::string_view layout) {
    // Without a preamble, the layout is that of an empty file.
    if (layout.empty()) return Use(ReadHeader({}, true).value_or(Preamble{}).layout);
    if (layout == encoded_layout_) return;
    layout_ = TableLayout::Decode(layout);
    encoded_layout_ = layout;
    REFOLD_CHECK(layout_.columns.size() == fields().size());
    const std::span header(layout_.header);
    named_width_ = header.size();
    while (named_width_ > 0 && header[named_width_ - 1].empty()) --named_width_;
    // One name and then nothing is how a title looks, so nothing may stand below the empty cells.
    full_width_ = named_width_ == 1 ? 1 : header.size();
    echo_ = HeaderEcho(header.first(named_width_));
    kept_cells_ = named_width_;
    for (const size_t column : layout_.columns) kept_cells_ = std::max(kept_cells_, column + 1);
    const bool either = layout_.dialect.delimiter == ";";
    set_decimal_mark(spec().decimal.value_or(either ? Decimal::kEitherMark : '.'));
  }

  uint64_t ReadRecords(std::string_view segment, std::string_view layout) override {
    Use(layout);
    CellSplitter cells(segment, layout_.dialect, kept_cells_);
    if (layout_.dialect.quoting || spec().header) return ReadCheckedRows(segment, cells);
    if (fields().empty()) return ForEachLine(segment, [&](std::string_view) { Accept(); });
    return ForEachLine(segment, [&](std::string_view line) {
      cells.Split(line, kept_cells_);
      TakeFields(cells);
    });
  }

  uint64_t ReadCheckedRows(std::string_view segment, CellSplitter& cells) {
    RowScanner rows(segment, layout_.dialect);
    uint64_t lines = 0;
    for (size_t start = 0; start < segment.size();) {
      const RowScanner::Row row = rows.RowAt(start);
      const std::string_view text(segment.data() + start, row.end - start);
      if (!IsBlankLine(text) && Begin(text, lines)) CheckRow(cells.Split(text), row, cells);
      lines += row.inner_lines + (row.end < segment.size() ? 1 : 0);
      start = AfterLineEnding(segment, row.end);
    }
    return lines;
  }

  void CheckRow(CellSplitter::Fault fault, const RowScanner::Row& row, CellSplitter& cells) {
    if (fault != CellSplitter::Fault::kNone) return RefuseQuotes(fault, row);
    if (cells.filled() == 0 && cells.count() > 1) return;  // a spreadsheet's empty row
    if (!layout_.header.empty()) {
      if (cells.filled() > full_width_) return RefuseLongRow(cells.filled());
      if (cells.count() < named_width_ && !spec().pad_short_rows) {
        return RefuseShortRow(cells.count());
      }
      if (const HeaderEcho::Kind echo = echo_.Compare(cells); echo != HeaderEcho::Kind::kNone) {
        if (echo == HeaderEcho::Kind::kSame) return;
        return Refuse("a header with another order of columns starts here; split the file in two");
      }
    }
    if (spec().total_rows == FormatSpec::TotalRows::kRead || !IsTotalRow(cells, kept_cells_)) {
      TakeFields(cells);
    } else if (spec().total_rows == FormatSpec::TotalRows::kFail) {
      Refuse(
          "it looks like a total of other rows, which would count twice; set input.total_rows "
          "to ignore, or to read if it is data");
    }
  }

  void TakeFields(CellSplitter& cells) {
    const size_t* column = layout_.columns.data();
    for (const Field& field : fields()) {
      if (*column < cells.count()) {
        value(field.id) = TextOrNull(cells.cell(*column));
      } else if (field.optional || spec().pad_short_rows) {
        value(field.id) = {};
      } else {
        return RefuseMissingField(cells.count(), *column + 1);
      }
      ++column;
    }
    Accept();
  }

  void RefuseMissingField(size_t count, size_t number) {
    Refuse(fmt::format("it has {}, but the job reads field {}; check input.delimiter, or set "
                       "input.skip_rows if this is a title",
                       Counted(count, "field"), number),
           kTooFewFieldsCounter);
  }

  void RefuseShortRow(size_t count) {
    Refuse(fmt::format("it has {}, but the header has {}; if rows leave out empty fields at their "
                       "end, set input.pad_short_rows: true",
                       Counted(count, "field"), named_width_),
           kTooFewFieldsCounter);
  }

  void RefuseLongRow(size_t count) {
    Refuse(
        fmt::format("it has {}, but the header has {}; quote any value that holds the "
                    "delimiter, or check input.delimiter and input.skip_rows",
                    Counted(count, "field"), full_width_));
  }

  void RefuseQuotes(CellSplitter::Fault fault, const RowScanner::Row& row) {
    Refuse(fmt::format(
        "{}{}; close it and double any quote inside, or, if quotes are plain text in this file, "
        "use input.format: text with input.delimiter",
        fault == CellSplitter::Fault::kUnclosedQuote ? "a quoted field is never closed"
                                                     : "a quoted field goes on after a quote",
        row.inner_lines > 0 ? ", and the record takes in " + Counted(row.inner_lines, "line break")
                            : ""));
  }

  std::string encoded_layout_;
  TableLayout layout_;
  size_t named_width_ = 0;  // of the header, up to its last name
  size_t full_width_ = 0;
  size_t kept_cells_ = 0;
  HeaderEcho echo_;
};

}  // namespace

std::unique_ptr<Format> MakeTableFormat(const FormatSpec& spec, const FieldList& fields) {
  return std::make_unique<TableFormat>(spec, fields);
}

}  // namespace refold
