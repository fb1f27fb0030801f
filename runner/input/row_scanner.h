#pragma once

#include <cstdint>
#include <string_view>

#include "runner/input/dialect.h"
#include "runner/input/lines.h"

namespace refold {

// Finds where rows end in padded text. It alone decides that, for cutting and for reading alike.
class RowScanner {
 public:
  struct Row {
    size_t end = 0;            // before its line ending; the size of the text if it has none
    uint64_t inner_lines = 0;  // line endings within quotes
  };

  RowScanner(std::string_view text, const Dialect& dialect)
      : RowScanner(text, dialect, dialect.quoting ? kQuotesAndEndings : kLineEndings) {}

  // The length of the rows with endings that `text` starts with, in a dialect with quotes.
  static size_t WholeRows(std::string_view text, const Dialect& dialect) {
    size_t whole = RowScanner(text, dialect, kQuotes).LateRowStart();
    RowScanner rows(text, dialect);
    for (size_t end = rows.RowAt(whole).end; end < text.size(); end = rows.RowAt(whole).end) {
      whole = end + 1;
    }
    return whole;
  }

  Row RowAt(size_t start) {
    Row row;
    marks_.SkipTo(start);
    while (true) {
      row.end = marks_.Next();
      if (row.end == text_.size() || text_[row.end] != '"') return row;
      if (StartsCell(row.end)) PassQuoted(row.inner_lines);
    }
  }

 private:
  static constexpr ByteSet kQuotesAndEndings{"\"\n\r"};
  static constexpr ByteSet kQuotes{"\""};

  RowScanner(std::string_view text, const Dialect& dialect, const ByteSet& marks)
      : text_(text), delimiter_(dialect.delimiter), marks_(text, marks) {}

  // Stops only at quotes, and looks for a line ending between them only now and then.
  size_t LateRowStart() {
    constexpr size_t kLookEveryBytes = 16384;
    size_t row_start = 0;
    uint64_t lines = 0;
    for (size_t unquoted = 0;; unquoted = PassQuoted(lines)) {
      size_t open = marks_.Next();
      while (open < text_.size() && !StartsCell(open)) open = marks_.Next();
      if (open >= row_start + kLookEveryBytes) {
        const size_t whole = WholeLines(text_.substr(unquoted, open - unquoted));
        if (whole > 0) row_start = unquoted + whole;
      }
      if (open == text_.size()) return row_start;
    }
  }

  // A quote anywhere else, as in `5" disk`, is an ordinary character.
  bool StartsCell(size_t quote) const {
    for (std::string_view before(text_.data(), quote);
         !before.empty() && !IsLineEnding(before.back()); before.remove_suffix(1)) {
      if (before.back() == delimiter_.back() &&
          (delimiter_.size() == 1 || before.ends_with(delimiter_))) {
        return true;
      }
      if (!IsBlank(before.back())) return false;
    }
    return true;
  }

  // Returns where the closing quote is, or the end, and counts the line endings on the way.
  size_t PassQuoted(uint64_t& lines) {
    size_t at = marks_.Next();
    for (; at < text_.size(); at = marks_.Next()) {
      if (text_[at] != '"') {
        lines += IsCrLf(text_, at) ? 0 : 1;
      } else if (at + 1 < text_.size() && text_[at + 1] == '"') {
        marks_.Next();
      } else {
        break;
      }
    }
    return at;
  }

  std::string_view text_;
  std::string_view delimiter_;
  ByteScanner marks_;
};

}  // namespace refold
