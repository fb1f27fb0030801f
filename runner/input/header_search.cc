#include <fmt/core.h>

#include <algorithm>

#include "runner/input/cell_splitter.h"
#include "runner/input/record_format.h"
#include "runner/input/table_layout.h"
#include "storage/base/text.h"

namespace refold {
namespace {

constexpr size_t kMaxSearchedRows = 100;
constexpr size_t kMaxSearchedBytes = size_t{1} << 20;

// Tries each line in turn, under each dialect, as the first row of the table.
class HeaderSearch {
 public:
  HeaderSearch(const FormatSpec& spec, std::span<const FieldRef> fields, std::string_view start,
               bool whole_file)
      : spec_(spec),
        fields_(fields),
        text_(start.substr(0, kMaxSearchedBytes)),
        cut_short_(start.size() > kMaxSearchedBytes),
        sees_all_(whole_file || cut_short_),
        dialects_(PossibleDialects(spec)) {
    for (const FieldRef& field : fields) {
      names_.push_back(NameForComparison(field.name));
      if (!field.optional) needed_ = std::max(needed_, field.number);
      by_name_ = by_name_ || (field.number == 0 && !field.optional);
    }
  }

  std::optional<Preamble> Run() {
    // Plain text needs no look at all.
    if (!spec_.header && !dialects_.front().quoting) return Headerless(dialects_.front());
    const Dialect plain_lines;
    RowScanner lines(text_, plain_lines);
    for (size_t tried = 0; tried < kMaxSearchedRows; ++line_) {
      const size_t end = lines.RowAt(at_).end;
      if (end == text_.size() && !sees_all_) return {};
      const std::string_view line = text_.substr(at_, end - at_);
      const size_t next = AfterLineEnding(text_, end);
      if (line.find_first_not_of(" \t,;") != line.npos && (tried++ > 0 || !Declares(line, next))) {
        std::optional<Preamble> found = spec_.header ? TryAsHeader() : TryAsRecord();
        if (must_see_more_) return {};
        if (found) return found;
      }
      if (end == text_.size()) break;
      at_ = next;
    }
    if (!spec_.header) return Headerless(dialects_.front());
    if (cut_short_ && closest_.problem.empty()) {
      return Preamble{.problem = "no header ends within its first MiB; set input.skip_rows"};
    }
    if (!closest_.problem.empty()) return closest_;
    return Preamble{text_.size(), line_, Headerless(dialects_.front()).layout};  // no rows at all
  }

 private:
  // The row at the current line, under one dialect.
  struct Reading {
    Dialect dialect;
    RowScanner::Row row;
    std::vector<std::string> cells;  // none if its quotes are wrong
    size_t filled = 0;
  };

  Reading Read(const Dialect& dialect) {
    Reading reading{dialect, RowScanner(text_, dialect).RowAt(at_)};
    if (reading.row.end == text_.size()) must_see_more_ = must_see_more_ || !sees_all_;
    // A last CR may be half of a CRLF.
    if (cut_short_ && reading.row.end + 1 >= text_.size()) return reading;
    CellSplitter splitter(text_, dialect, CellSplitter::kAll);
    if (splitter.Split(text_.substr(at_, reading.row.end - at_)) == CellSplitter::Fault::kNone) {
      for (size_t i = 0; i < splitter.count(); ++i) reading.cells.emplace_back(splitter.cell(i));
      reading.filled = splitter.filled();
    }
    return reading;
  }

  bool Declares(std::string_view line, size_t next) {
    const std::string delimiter = dialects_.front().quoting ? DeclaredDelimiter(line) : "";
    if (delimiter.empty()) return false;
    if (spec_.delimiter.empty()) dialects_ = {{delimiter, true}};
    declaration_ = {.bytes = next, .lines = line_ + 1};
    return true;
  }

  // Without a header, the first row that some delimiter divides shows which one it is.
  std::optional<Preamble> TryAsRecord() {
    if (fields_.empty()) return Headerless(dialects_.front());
    const Reading own = Read(dialects_.front());
    const size_t width = own.cells.size();
    const std::string_view row = text_.substr(at_, own.row.end - at_);
    if (width > 1 && !(own.dialect.delimiter == "," && CommasMayBeText(row))) {
      return FirstRecord(own);
    }
    for (const Dialect& dialect : std::span(dialects_).subspan(1)) {
      const Reading other = Read(dialect);
      if (other.cells.size() < std::max<size_t>(width, 2)) continue;
      if (width < needed_) return FirstRecord(other);
      return Problem(fmt::format("its fields may be separated by {} or by {}; set input.delimiter",
                                 Quoted(own.dialect.delimiter), Quoted(dialect.delimiter)));
    }
    return width > 1 || needed_ <= 1 ? std::optional(FirstRecord(own)) : std::nullopt;
  }

  Preamble FirstRecord(const Reading& reading) const {
    if (reading.filled == 1 && reading.cells.size() > 2 && !spec_.skip_rows) {
      return AskForSkipRows("a title", "a record");
    }
    return Headerless(reading.dialect);
  }

  std::optional<Preamble> TryAsHeader() {
    Reading widest;
    for (const Dialect& dialect : dialects_) {
      Reading reading = Read(dialect);
      if (by_name_) {
        if (std::optional<Preamble> found = MatchHeader(reading)) return found;
      } else if (reading.cells.size() > widest.cells.size()) {
        widest = std::move(reading);
      }
    }
    // A spreadsheet pads a title to the width of its table.
    const bool is_title = widest.filled == 1 && widest.cells.size() > 1;
    if (by_name_ || (is_title && !spec_.skip_rows)) {
      NoteMiss(0, 0, [] { return "this is no header; set input.skip_rows to where it is"; });
      return {};
    }
    const auto named = static_cast<size_t>(
        std::ranges::count_if(widest.cells, [](const std::string& cell) { return !cell.empty(); }));
    if (widest.filled > 2 && 2 * named <= widest.filled && !spec_.skip_rows) {
      return AskForSkipRows("headings above the header", "the header");
    }
    return MatchHeader(widest);
  }

  std::optional<Preamble> MatchHeader(const Reading& reading) {
    TableLayout layout{reading.dialect};
    for (const std::string& cell : reading.cells) layout.header.push_back(NameForComparison(cell));
    const FieldRef* missing = nullptr;
    const FieldRef* repeated = nullptr;
    size_t matched = 0;
    for (size_t i = 0; i < fields_.size(); ++i) {
      const FieldRef& field = fields_[i];
      const std::vector<size_t> columns = ColumnsOf(i, reading.cells, layout.header);
      layout.columns.push_back(columns.empty() ? TableLayout::kAbsent : columns.front());
      matched += field.number == 0 && !columns.empty() ? 1 : 0;
      if (columns.empty() && !field.optional && missing == nullptr) missing = &field;
      if (columns.size() > 1) repeated = &field;
    }
    if (missing != nullptr || reading.filled == 0) {
      NoteMiss(matched, reading.filled, [&] { return WhyNoHeader(reading, missing); });
      return {};
    }
    if (repeated != nullptr) {
      return Problem(fmt::format(
          "the header has more than one column {}; rename one, or give the field by its number",
          Quoted(repeated->name)));
    }
    return Found(layout, line_ + reading.row.inner_lines, reading.row.end);
  }

  // Of names that differ only in case, the one that is spelled as in the spec wins.
  std::vector<size_t> ColumnsOf(size_t index, const std::vector<std::string>& cells,
                                const std::vector<std::string>& header) const {
    const FieldRef& field = fields_[index];
    if (field.number != 0) {
      return field.number <= cells.size() ? std::vector{field.number - 1} : std::vector<size_t>();
    }
    std::vector<size_t> alike;
    std::vector<size_t> same;
    for (size_t column = 0; column < cells.size(); ++column) {
      if (header[column] == names_[index]) alike.push_back(column);
      if (cells[column] == field.name) same.push_back(column);
    }
    return same.empty() ? alike : same;
  }

  std::string WhyNoHeader(const Reading& reading, const FieldRef* missing) const {
    const std::string_view row = text_.substr(at_, reading.row.end - at_);
    if (!IsUtf8(row) || row.find('\0') != row.npos) return std::string(kInvalidEncodingReason);
    if (reading.cells.empty() || missing == nullptr) {
      return "the header is empty, is longer than 1 MiB or has an unmatched quote; correct it, or "
             "set input.skip_rows";
    }
    constexpr size_t kMaxListed = 20;
    std::string listed;
    for (size_t i = 0; i < std::min(reading.filled, kMaxListed); ++i) {
      listed += (i == 0 ? "" : ", ") + Quoted(reading.cells[i]);
    }
    return fmt::format(
        "the header has no column {}, only {}{}; correct the field in the spec, or set "
        "input.delimiter or input.skip_rows",
        missing->number != 0 ? std::to_string(missing->number) : Quoted(missing->name), listed,
        reading.filled > kMaxListed ? ", ..." : "");
  }

  // The row to blame is the first of those with the most names, or else with several cells.
  template <typename Why>
  void NoteMiss(size_t matched, size_t cells, Why why) {
    const size_t score = 1 + 3 * matched + std::min<size_t>(cells, 2);
    if (score <= closest_score_) return;
    closest_score_ = score;
    closest_ = Problem(why());
  }

  Preamble Problem(std::string problem) const {
    return {.bytes = at_, .lines = line_, .problem = std::move(problem)};
  }

  Preamble AskForSkipRows(std::string_view if_skipped, std::string_view if_read) const {
    return Problem(fmt::format(
        "this mostly empty row may be {} or {}; set input.skip_rows to the number of lines above "
        "the table, even if that is 0",
        if_skipped, if_read));
  }

  // The preamble ends with the line that ends at `end`.
  Preamble Found(const TableLayout& layout, uint64_t lines_before, size_t end) const {
    return {AfterLineEnding(text_, end), lines_before + (end < text_.size() ? 1 : 0),
            layout.Encode()};
  }

  Preamble Headerless(const Dialect& dialect) const {
    TableLayout layout{dialect};
    for (const FieldRef& field : fields_) layout.columns.push_back(field.number - 1);
    return {declaration_.bytes, declaration_.lines, layout.Encode()};
  }

  const FormatSpec& spec_;
  std::span<const FieldRef> fields_;
  std::vector<std::string> names_;  // of the fields, for comparison
  size_t needed_ = 0;               // cells, for the numbered fields
  bool by_name_ = false;
  std::string_view text_;
  bool cut_short_;
  bool sees_all_;
  std::vector<Dialect> dialects_;

  size_t at_ = 0;
  uint64_t line_ = 0;
  bool must_see_more_ = false;
  Preamble declaration_;  // up to the end of a `sep=` line
  Preamble closest_;
  size_t closest_score_ = 0;
};

}  // namespace

std::optional<Preamble> FindTableLayout(const FormatSpec& spec, std::span<const FieldRef> fields,
                                        std::string_view start, bool whole_file) {
  return HeaderSearch(spec, fields, start, whole_file).Run();
}

}  // namespace refold
