#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "runner/input/cell_splitter.h"
#include "storage/base/text.h"

// Nearly all rows of tables are plain: one line, whose quotes enclose whole cells. For those, a
// list of where the delimiters are gives the same cells as RowScanner and CellSplitter, in less
// time.
namespace refold {

class PlainRow {
 public:
  // Without the line ending.
  std::string_view text() const { return Between(0, count_); }
  size_t count() const { return count_; }
  // The count without the empty cells at the end.
  size_t filled() const {
    size_t filled = count_;
    while (filled > 0 && Stripped(filled - 1).empty()) --filled;
    return filled;
  }
  // Padded, and valid until the next call.
  std::string_view cell(size_t index) const {
    return unescaped_ == nullptr ? Stripped(index) : Unescaped(Stripped(index), *unescaped_);
  }
  bool has_unescaped() const { return unescaped_ != nullptr; }

 private:
  friend class PlainRows;

  static std::string_view Unescaped(std::string_view cell, Buffer& room);

  std::string_view Between(size_t first, size_t last) const {
    return {window_ + (bounds_[first] + 1), window_ + bounds_[last]};
  }
  std::string_view Stripped(size_t index) const {
    const std::string_view cell = Between(index, index + 1);
    // Nearly always, neither end is a blank or a quote.
    if (cell.empty() || (static_cast<uint8_t>(cell.front()) > '"' &&
                         static_cast<uint8_t>(cell.back()) > ' ')) [[likely]] {
      return cell;
    }
    return has_quotes_ && cell.starts_with('"') ? cell.substr(1, cell.size() - 2)
                                                : TrimBlanks(cell);
  }

  const char* window_ = nullptr;
  const int32_t* bounds_ = nullptr;  // the stop before the row, and the one after each cell
  size_t count_ = 0;
  bool has_quotes_ = false;
  Buffer* unescaped_ = nullptr;  // if it has doubled quotes
};

class PlainRows {
 public:
  // Only the first `limit` cells of a row are asked for.
  PlainRows(std::string_view padded, const Dialect& dialect, size_t limit);

  // False if there is no plain row at `start`. Rows must come in order.
  [[gnu::always_inline]] bool Split(size_t start, PlainRow& row) {
    if (next_ == last_ || window_start_ + static_cast<size_t>(*next_) < start) {
      if (!SkipTo(start)) return false;
    }
    const char* const window = text_.data() + window_start_;
    int32_t* const first = next_;
    int32_t* stop = first;
    while (IsDelimiter(window[*stop])) ++stop;
    row.window_ = window;
    row.bounds_ = first - 1;
    row.has_quotes_ = window[*stop] == '"';
    row.unescaped_ = nullptr;
    if (row.has_quotes_) {
      const Quoted quoted = SplitQuoted(stop);
      row.count_ = quoted.cells;
      if (quoted.has_doubled_quotes) row.unescaped_ = &unescaped_;
      return quoted.cells > 0;
    }
    row.count_ = static_cast<size_t>(stop - first) + 1;
    next_ = stop + 1;
    // Between blanks there are no empty cells.
    for (size_t i = std::min(row.count_, cells_between_blanks_); i > 0; --i) {
      if (row.bounds_[i] == row.bounds_[i - 1] + 1) return false;
    }
    return true;
  }

 private:
  static constexpr size_t kWindowBytes = 4096;

  struct Quoted {
    size_t cells = 0;  // none if the row is not plain
    bool has_doubled_quotes = false;
  };

  bool IsDelimiter(char c) const { return c == delimiters_[0] || c == delimiters_[1]; }
  bool SkipTo(size_t start);
  Quoted SplitQuoted(int32_t* stop);

  std::string_view text_;
  bool usable_;
  size_t cells_between_blanks_;
  std::array<char, 2> delimiters_;
  ByteSet stop_bytes_;
  Buffer unescaped_;

  // Where the stops of the whole lines in a window of the text are, after that of the line before.
  size_t window_start_ = 0;
  int32_t* next_ = nullptr;
  const int32_t* last_ = nullptr;
  std::array<int32_t, 1 + kWindowBytes + 16> stops_;
};

}  // namespace refold
