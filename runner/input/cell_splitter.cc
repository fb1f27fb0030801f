#include "runner/input/cell_splitter.h"

#include "storage/base/text.h"

namespace refold {

ByteSet StopBytes(const Dialect& dialect) {
  const std::string first = dialect.delimiter.empty() ? " \t" : dialect.delimiter.substr(0, 1);
  return ByteSet(first + (dialect.quoting ? "\"\n\r" : "\n\r"));
}

std::string_view WithoutDoubledQuotes(std::string_view cell, size_t row_size, Buffer& row_text) {
  // Room for the whole row at once, so that earlier cells never move.
  char* const start = row_text.Reserve(row_size - row_text.size());
  char* out = start;
  for (size_t at = 0; at < cell.size(); at += cell[at] == '"' ? 2 : 1) *out++ = cell[at];
  row_text.SetEnd(out);
  return {start, out};
}

CellSplitter::CellSplitter(std::string_view text, const Dialect& dialect, size_t kept)
    : text_(text),
      delimiter_(dialect.delimiter),
      kept_(kept),
      stop_bytes_(StopBytes(dialect)),
      stops_(text, stop_bytes_) {}

inline std::string_view CellSplitter::Between(size_t start, size_t end) const {
  return {text_.data() + start, end - start};
}

[[gnu::always_inline]] inline void CellSplitter::Add(std::string_view text,
                                                     bool has_doubled_quotes) {
  const size_t index = count_++;
  if (!text.empty()) filled_ = count_;
  if (index >= kept_) return;
  if (cells_.begin() + index == cells_.end()) [[unlikely]] {
    cells_.resize(2 * index + 1);
  }
  cells_[index].text = text;
  cells_[index].has_doubled_quotes = has_doubled_quotes;
}

inline bool CellSplitter::IsDelimiterAt(size_t position) const {
  return text_[position] == delimiter_.front() &&
         (delimiter_.size() == 1 || Between(position, row_end_).starts_with(delimiter_));
}

// The end of the row if there is none.
inline size_t CellSplitter::NextDelimiter() {
  size_t stop = stops_.Next();
  while (stop < row_end_ && !IsDelimiterAt(stop)) stop = stops_.Next();
  return std::min(stop, row_end_);
}

inline void CellSplitter::SplitAtBlanks(size_t start, size_t limit) {
  while (start < row_end_ && count_ < limit) {
    const size_t stop = stops_.Next();
    if (stop > start) Add(Between(start, stop), false);
    start = stop + 1;
  }
}

inline size_t CellSplitter::FindClosingQuote(Cell& cell) {
  for (size_t at = stops_.Next(); at < row_end_; at = stops_.Next()) {
    if (text_[at] != '"') continue;
    if (at + 1 == row_end_ || text_[at + 1] != '"') return at;
    cell.has_doubled_quotes = true;
    stops_.Next();
  }
  return row_end_;
}

// `stop` is the cell's first quote, or other false alarm, and becomes its end.
inline CellSplitter::Fault CellSplitter::ReadCellWithQuote(size_t start, size_t& stop, Cell& cell) {
  const size_t open = stop;
  if (text_[open] != '"' || !IsBlankLine(Between(start, open))) {
    stop = NextDelimiter();
    cell = {TrimBlanks(Between(start, stop))};
    return Fault::kNone;
  }
  const size_t close = FindClosingQuote(cell);
  if (close == row_end_) return Fault::kUnclosedQuote;
  cell.text = Between(open + 1, close);
  stop = NextDelimiter();
  if (IsBlankLine(Between(close + 1, stop))) return Fault::kNone;
  // Most writers of tsv do not quote, so there `"Hi" she said` is just text.
  if (delimiter_ != "\t" || cell.text.find_first_of("\t\n\r") != std::string_view::npos) {
    return Fault::kTextAfterQuote;
  }
  cell = {TrimBlanks(Between(start, stop))};
  return Fault::kNone;
}

inline CellSplitter::Fault CellSplitter::SplitAtDelimiters(size_t start, size_t limit) {
  while (count_ < limit) {
    size_t stop = stops_.Next();
    if (stop >= row_end_ || IsDelimiterAt(stop)) [[likely]] {
      Add(TrimBlanks(Between(start, std::min(stop, row_end_))), false);
    } else {
      Cell cell;
      const Fault fault = ReadCellWithQuote(start, stop, cell);
      if (fault != Fault::kNone) return fault;
      Add(cell.text, cell.has_doubled_quotes);
    }
    if (stop >= row_end_) break;
    start = stop + delimiter_.size();
    if (delimiter_.size() > 1) stops_.SkipTo(start);
  }
  return Fault::kNone;
}

CellSplitter::Fault CellSplitter::Split(std::string_view row, size_t limit) {
  const auto start = static_cast<size_t>(row.data() - text_.data());
  row_size_ = row.size();
  row_end_ = start + row.size();
  count_ = 0;
  filled_ = 0;
  unescaped_.Clear();
  stops_.SkipTo(start);
  if (!delimiter_.empty()) return SplitAtDelimiters(start, limit);
  SplitAtBlanks(start, limit);
  return Fault::kNone;
}

}  // namespace refold
