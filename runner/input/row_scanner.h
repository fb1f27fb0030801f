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
      : text_(text),
        delimiter_(dialect.delimiter),
        marks_(text, dialect.quoting ? kQuotesAndEndings : kLineEndings) {}

  Row RowAt(size_t start) {
    Row row;
    marks_.SkipTo(start);
    while (true) {
      row.end = marks_.Next();
      if (row.end == text_.size() || text_[row.end] != '"') return row;
      if (StartsCell(start, row.end)) row.inner_lines += PassQuoted();
    }
  }

 private:
  static constexpr ByteSet kQuotesAndEndings{"\"\n\r"};

  // A quote anywhere else, as in `5" disk`, is an ordinary character.
  bool StartsCell(size_t row_start, size_t quote) const {
    for (std::string_view before(text_.data() + row_start, quote - row_start); !before.empty();
         before.remove_suffix(1)) {
      if (before.back() == delimiter_.back() &&
          (delimiter_.size() == 1 || before.ends_with(delimiter_))) {
        return true;
      }
      if (!IsBlank(before.back())) return false;
    }
    return true;
  }

  // Goes past the closing quote, and returns the number of line endings on the way.
  uint64_t PassQuoted() {
    uint64_t lines = 0;
    for (size_t at = marks_.Next(); at < text_.size(); at = marks_.Next()) {
      if (text_[at] != '"') {
        lines += IsCrLf(text_, at) ? 0 : 1;
      } else if (at + 1 < text_.size() && text_[at + 1] == '"') {
        marks_.Next();
      } else {
        break;
      }
    }
    return lines;
  }

  std::string_view text_;
  std::string_view delimiter_;
  ByteScanner marks_;
};

}  // namespace refold
