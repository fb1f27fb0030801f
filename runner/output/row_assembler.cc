#include "runner/output/row_assembler.h"

namespace refold {

void RowAssembler::Add(std::string_view packed) {
  for (ByteReader tokens(packed); !tokens.done();) {
    const auto token = static_cast<Token>(tokens.Byte());
    tokens.Sized();
    if (token != Token::kEndRow) continue;
    std::string_view row = packed.substr(0, packed.size() - tokens.rest().size());
    if (!partial_row_.empty()) {
      partial_row_.Append(row);
      row = partial_row_.view();
    }
    EndRow(row);
    partial_row_.Clear();
    packed = tokens.rest();
  }
  partial_row_.Append(packed);
}

void RowAssembler::EndRow(std::string_view row) {
  cells_.clear();
  joined_text_.Clear();
  bool joining = false;
  for (ByteReader tokens(row); !tokens.done();) {
    const auto token = static_cast<Token>(tokens.Byte());
    const std::string_view text = tokens.Sized();
    if (token != Token::kMoreText || cells_.empty()) {
      joining = false;
      if (token == Token::kEndRow) break;
      cells_.push_back(token == Token::kNull   ? Value()
                       : token == Token::kText ? Value::Text(text)
                                               : Value::Number(text));
      continue;
    }
    std::string_view& cell = cells_.back().text;
    if (!std::exchange(joining, true)) {
      // Room for all, so that the cells stay where they are.
      if (joined_text_.empty()) joined_text_.Reserve(row.size());
      joined_text_.Append(cell);
      cell = joined_text_.view().substr(joined_text_.size() - cell.size());
    }
    joined_text_.Append(text);
    cell = {cell.data(), cell.size() + text.size()};
  }
  sink_(cells_, row);
}

}  // namespace refold
