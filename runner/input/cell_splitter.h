#pragma once

#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

#include "refold/buffer.h"
#include "runner/input/row_scanner.h"

namespace refold {

// What can start or end a cell. With the line endings among them, a search never runs far past its
// row.
ByteSet StopBytes(const Dialect& dialect);

// Appends a quoted cell's text to `row_text`, which has that of the row's earlier ones.
std::string_view WithoutDoubledQuotes(std::string_view cell, size_t row_size, Buffer& row_text);

// Divides rows into cells, without the blanks and quotes around them.
class CellSplitter {
 public:
  enum class Fault : uint8_t { kNone, kUnclosedQuote, kTextAfterQuote };

  static constexpr size_t kAll = std::numeric_limits<size_t>::max();

  // The rows are parts of the padded `text`. It keeps the first `kept` cells of each, and counts
  // the others. `dialect` must outlive it.
  CellSplitter(std::string_view text, const Dialect& dialect, size_t kept);
  CellSplitter(const CellSplitter&) = delete;
  CellSplitter& operator=(const CellSplitter&) = delete;

  // Stops after `limit` cells.
  Fault Split(std::string_view row, size_t limit = kAll);

  size_t count() const { return count_; }
  // The count without the empty cells at the end.
  size_t filled() const { return filled_; }
  // One of the kept cells, from 0. It is padded, and lasts until the next Split.
  std::string_view cell(size_t index) {
    Cell& cell = cells_[index];
    if (cell.has_doubled_quotes) cell = {WithoutDoubledQuotes(cell.text, row_size_, unescaped_)};
    return cell.text;
  }
  // Whether a cell that was asked for may lie outside the text.
  bool has_unescaped() const { return !unescaped_.empty(); }

 private:
  struct Cell {
    std::string_view text;
    bool has_doubled_quotes = false;
  };

  void SplitAtBlanks(size_t start, size_t limit);
  Fault SplitAtDelimiters(size_t start, size_t limit);
  Fault ReadCellWithQuote(size_t start, size_t& stop, Cell& cell);
  size_t FindClosingQuote(Cell& cell);
  size_t NextDelimiter();
  bool IsDelimiterAt(size_t position) const;
  std::string_view Between(size_t start, size_t end) const;
  void Add(std::string_view text, bool has_doubled_quotes);

  std::string_view text_;
  std::string_view delimiter_;
  size_t kept_;
  ByteSet stop_bytes_;
  ByteScanner stops_;
  size_t row_size_ = 0;
  size_t row_end_ = 0;
  std::vector<Cell> cells_;  // only grows
  size_t count_ = 0;
  size_t filled_ = 0;
  Buffer unescaped_;
};

}  // namespace refold
