#include <fmt/core.h>

#include <algorithm>

#include "refold/error.h"
#include "runner/input/cell_splitter.h"
#include "runner/input/plain_rows.h"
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
    if (!layout_.dialect.quoting) return WholeLines(text);
    return RowScanner::WholeRows(text, layout_.dialect);
  }

 private:
  struct Taken {
    size_t column;
    FieldId id;
    bool optional;
  };
  // Of a row in the segment.
  struct Place {
    size_t start = 0;
    uint64_t line = 0;
  };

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
    taken_.clear();
    for (const Field& field : fields()) {
      const size_t column = layout_.columns[taken_.size()];
      taken_.push_back({column, field.id, field.optional || spec().pad_short_rows});
      kept_cells_ = std::max(kept_cells_, column + 1);
    }
    const bool either = layout_.dialect.delimiter == ";";
    set_decimal_mark(spec().decimal.value_or(either ? Decimal::kEitherMark : '.'));
  }

  uint64_t ReadRecords(std::string_view segment, std::string_view layout) override {
    Use(layout);
    const bool checked = layout_.dialect.quoting || spec().header;
    if (!checked && fields().empty())
      return ForEachLine(segment, [&](std::string_view) { Accept(); });
    const size_t limit = checked ? CellSplitter::kAll : kept_cells_;
    PlainRows plain(segment, layout_.dialect, limit);
    RowScanner rows(segment, layout_.dialect);
    CellSplitter cells(segment, layout_.dialect, kept_cells_);
    Place place;
    while (true) {
      place = checked ? ReadPlainRows<true>(segment, plain, place)
                      : ReadPlainRows<false>(segment, plain, place);
      if (place.start == segment.size()) return place.line;
      const RowScanner::Row row = rows.RowAt(place.start);
      const std::string_view text = segment.substr(place.start, row.end - place.start);
      if (!IsBlankLine(text) && Begin(text, place.line)) {
        if (const CellSplitter::Fault fault = cells.Split(text, limit);
            fault != CellSplitter::Fault::kNone) {
          RefuseQuotes(fault, row);
        } else if (!checked || IsData(cells)) {
          TakeFields(cells);
        }
      }
      place = {AfterLineEnding(segment, row.end),
               place.line + row.inner_lines + (row.end < segment.size() ? 1 : 0)};
    }
  }

  // Returns where they end.
  template <bool kChecked>
  [[gnu::noinline]] Place ReadPlainRows(std::string_view segment, PlainRows& rows, Place place) {
    for (PlainRow row; rows.Split(place.start, row); ++place.line) {
      const std::string_view text = row.text();
      if (!IsBlankLine(text) && Begin(text, place.line) && (!kChecked || IsData(row)))
        TakeFields(row);
      place.start += text.size() + (IsCrLf(segment, place.start + text.size()) ? 2 : 1);
    }
    return place;
  }

  // Refuses the row, unless it is data or can be passed over.
  [[gnu::always_inline]] bool IsData(auto& cells) {
    const size_t filled = cells.filled();
    if (filled == 0 && cells.count() > 1) return false;  // a spreadsheet's empty row
    if (!layout_.header.empty() && !FitsHeader(cells, filled)) return false;
    if (spec().total_rows == FormatSpec::TotalRows::kRead || !IsTotalRow(cells, kept_cells_))
      return true;
    if (spec().total_rows == FormatSpec::TotalRows::kFail) {
      Refuse(
          "it looks like a total of other rows, which would count twice; set input.total_rows "
          "to ignore, or to read if it is data");
    }
    return false;
  }

  [[gnu::always_inline]] bool FitsHeader(auto& cells, size_t filled) {
    if (filled > full_width_) {
      RefuseLongRow(filled);
    } else if (cells.count() < named_width_ && !spec().pad_short_rows) {
      RefuseShortRow(cells.count());
    } else if (const HeaderEcho::Kind echo = echo_.Compare(cells, filled);
               echo == HeaderEcho::Kind::kReordered) {
      Refuse("a header with another order of columns starts here; split the file in two");
    } else {
      return echo == HeaderEcho::Kind::kNone;
    }
    return false;
  }

  [[gnu::always_inline]] void TakeFields(auto& cells) {
    Value* const values = this->values();
    for (const Taken& field : taken_) {
      if (field.column < cells.count()) [[likely]] {
        const std::string_view text = cells.cell(field.column);
        values[field.id] = TextOrNull(cells.has_unescaped() ? Lasting(text) : text);
      } else if (field.optional) {
        values[field.id] = {};
      } else {
        return RefuseMissingField(cells.count(), field.column + 1);
      }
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
  std::vector<Taken> taken_;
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
