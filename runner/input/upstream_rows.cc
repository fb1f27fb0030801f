#include "runner/input/upstream_rows.h"

#include "jobs/names.h"
#include "refold/rows.h"
#include "runner/input/record_format.h"

namespace refold {
namespace {

class UpstreamFormat final : public RecordFormat {
 public:
  UpstreamFormat(const FormatSpec& spec, const FieldList& wanted) : RecordFormat(spec, wanted) {
    for (const Field& field : fields()) {
      columns_.push_back(FindColumn(spec.upstream_columns, field));
    }
  }

  std::optional<Preamble> ReadPreamble(std::string_view start, bool whole_file) override {
    if (start.empty() && !whole_file) return {};
    if (!start.starts_with(kEitherMarkPreamble)) return Preamble{};
    return Preamble{.bytes = kEitherMarkPreamble.size(),
                    .layout = std::string(kEitherMarkPreamble)};
  }

  size_t WholeRecords(std::string_view text, std::string_view /*layout*/) override {
    size_t whole = 0;
    for (size_t at = 0; at + 1 < text.size();) {
      const auto token = static_cast<Token>(text[at++]);
      const size_t length_at = at;
      while (at < text.size() && (text[at] & 0x80) != 0) ++at;
      if (at++ == text.size()) break;
      at += ByteReader({text.data() + length_at, at - length_at}).Varint();
      if (token == Token::kEndRow) whole = at;
    }
    return whole;
  }

 private:
  struct Cell {
    size_t start;  // in the row's text
    Token token;
  };

  uint64_t ReadRecords(std::string_view segment, std::string_view layout) override {
    set_decimal_mark(spec().decimal.value_or(layout.empty() ? '.' : Decimal::kEitherMark));
    uint64_t rows = 0;
    for (ByteReader tokens(segment); !tokens.done(); ++rows) {
      const std::string_view row = Lasting(ReadRow(tokens));
      if (!Begin(row, rows)) continue;
      for (size_t i = 0; i < columns_.size(); ++i) {
        value(fields()[i].id) = ValueOf(row, columns_[i]);
      }
      Accept();
    }
    return rows;
  }

  // Returns the row's text. One more cell than it has marks its end.
  std::string_view ReadRow(ByteReader& tokens) {
    cells_.clear();
    text_.Clear();
    for (Token token = Token::kNull; token != Token::kEndRow;) {
      token = static_cast<Token>(tokens.Byte());
      const std::string_view text = tokens.Sized();
      if (token == Token::kMoreText && !text_.empty()) {
        text_.Truncate(text_.size() - 1);
      } else {
        cells_.emplace_back() = {text_.size(), token};
      }
      char* end = CopyPadded(text_.Reserve(text.size() + 1), text);
      if (token != Token::kEndRow) *end++ = '\t';
      text_.SetEnd(end);
    }
    return text_.view().substr(0, text_.size() - 1);
  }

  Value ValueOf(std::string_view row, size_t column) const {
    if (column + 1 >= cells_.size() || cells_[column].token == Token::kNull) return {};
    const Cell& cell = cells_[column];
    const std::string_view text(row.data() + cell.start, cells_[column + 1].start - cell.start - 1);
    return cell.token == Token::kText ? TextOrNull(text) : Value::Number(text);
  }

  std::vector<size_t> columns_;  // of each field
  std::vector<Cell> cells_;
  Buffer text_;
};

}  // namespace

std::unique_ptr<Format> MakeUpstreamFormat(const FormatSpec& spec, const FieldList& fields) {
  return std::make_unique<UpstreamFormat>(spec, fields);
}

}  // namespace refold
