#include "runner/output/row_formatter.h"

#include <algorithm>
#include <numeric>

#include "runner/output/json.h"
#include "storage/base/append.h"
#include "storage/base/print_whole.h"
#include "storage/base/text.h"

namespace refold {
namespace {

using Format = OutputSpec::Format;

constexpr size_t kDrainBytes = size_t{1} << 20;
// A csv cell this long is quoted whatever it holds, so that it need not be seen whole.
constexpr size_t kAlwaysQuotedBytes = size_t{1} << 20;
constexpr std::string_view kPositionName = "position";

bool IsFormula(std::string_view text) {
  Decimal number;
  return text.find_first_of("=+-@\t\r") == 0 && (text[0] == '\t' || !Decimal::Parse(text, number));
}

std::vector<size_t> KeyCells(const Job& job) {
  std::vector<size_t> first(job.key().size());
  std::iota(first.begin(), first.end(), 0);
  return job.reducer.key_cells.value_or(first);
}

size_t VerbatimCells(const Job& job, std::span<const size_t> key_cells) {
  if (job.reducer.verbatim_rows) return SIZE_MAX;
  const bool starts_with_key = !key_cells.empty() && key_cells.front() == 0;
  return starts_with_key && job.inputs.front().mapper.verbatim_keys ? 1 : 0;
}

}  // namespace

RowFormatter::RowFormatter(const Job& job, const OutputSpec& output, bool positions, Drain drain)
    : output_(output),
      names_(job.reducer.header),
      key_cells_(KeyCells(job)),
      verbatim_cells_(VerbatimCells(job, key_cells_)),
      positions_(positions && job.reducer.ranking != ReducerTraits::Ranking::kNone),
      is_tsv_(output.format == Format::kTsv),
      rounds_(output.decimals.has_value()),
      drain_(std::move(drain)),
      position_lead_(""),
      row_end_(output.format == Format::kJsonl ? "}\n" : "\n"),
      rows_left_(output.limit.value_or(UINT64_MAX)) {
  if (positions_) {
    names_.pop_back();
    names_.emplace(names_.begin(), kPositionName);
  }
  for (size_t i = 0; i <= names_.size(); ++i) {
    if (output.format == Format::kJsonl) {
      leads_.emplace_back((i == 0 ? '{' : ',') +
                          Json(i < names_.size() ? names_[i] : "extra").text() + ':');
    } else {
      leads_.emplace_back(
          std::string(i == 0 ? 0 : 1, output.format == Format::kCsv ? ',' : job.reducer.separator));
    }
  }
  if (positions_) {
    position_lead_.swap(leads_.front());
    leads_.erase(leads_.begin());
  }
  last_lead_ = leads_.size() - 1;
  if (positions_) AppendToken(plain_ending_, Token::kInteger, "1");
  AppendToken(plain_ending_, Token::kEndRow, {});
  for (const Buffer& lead : leads_)
    most_framing_bytes_ = std::max(most_framing_bytes_, lead.size());
  most_framing_bytes_ += position_lead_.size() + Decimal::kMaxDigits + row_end_.size();
}

void RowFormatter::WriteHeader() {
  if (!output_.header || output_.format == Format::kJsonl) return;
  for (size_t i = 0; i < names_.size(); ++i) {
    if (i > 0) text_.Append(leads_.back().view());
    const Buffer name(names_[i]);
    output_.format == Format::kCsv ? WriteCsvText(name.view(), false) : WriteTsvText(name.view());
  }
  text_.Append('\n');
}

inline void RowFormatter::WriteTsvText(std::string_view text) {
  if (!HasByteBelow(text, '\r' + 1) || cell_ - 1 < verbatim_cells_) [[likely]]
    return AppendPadded(text_, text);
  AppendTsvEscaped(text_, text);
}

void RowFormatter::WriteCsvText(std::string_view text, bool more) {
  if (!csv_quote_open_) {
    if (more || !csv_cell_.empty()) {
      csv_cell_.Append(text);
      text = csv_cell_.view();
      if (more && text.size() < kAlwaysQuotedBytes) return;
    }
    // Readers pass over a blank line.
    const bool is_blank_row = names_.size() == 1 && TrimBlanks(text).empty();
    csv_quote_open_ =
        is_blank_row || text.size() >= kAlwaysQuotedBytes || std::ranges::any_of(text, [](char c) {
          return c == ',' || c == '"' || c == '\n' || c == '\r';
        });
    if (csv_quote_open_) text_.Append('"');
    if (output_.escape_formulas && IsFormula(text)) text_.Append('\'');
  }
  for (size_t quote = 0; csv_quote_open_ && (quote = text.find('"')) != std::string_view::npos;
       text.remove_prefix(quote + 1)) {
    text_.Append(text.substr(0, quote + 1));
    text_.Append('"');
  }
  text_.Append(text);
  csv_cell_.Clear();
  if (!more && std::exchange(csv_quote_open_, false)) text_.Append('"');
}

inline char* RowFormatter::PutPosition(char* out, uint64_t position) const {
  return PrintWhole(CopyPadded(out, position_lead_.view()), position);
}

inline void RowFormatter::WritePosition() {
  text_.SetEnd(PutPosition(text_.Reserve(most_framing_bytes_), ++position_));
  after_position_ = text_.size();
}

inline bool RowFormatter::StandsAsItIs(Token token, std::string_view text) const {
  return token == Token::kText ? is_tsv_ && !HasByteBelow(text, '\r' + 1)
                               : token == Token::kInteger || (token == Token::kNumber && !rounds_);
}

inline void RowFormatter::StartCell(Token token, std::string_view text, bool more) {
  if (positions_) {
    if (cell_ == 0) WritePosition();
    if (cell_ == last_lead_) {
      for (const char digit : text) {
        occurrences_ = occurrences_ * 10 + static_cast<uint64_t>(digit - '0');
      }
      return;
    }
  }
  const std::string_view lead = leads_[std::min(cell_++, last_lead_)].view();
  char* const at = CopyPadded(text_.Reserve(lead.size() + text.size()), lead);
  const bool as_it_is = StandsAsItIs(token, text);
  text_.SetEnd(as_it_is ? CopyPadded(at, text) : at);
  if (!as_it_is) WriteCell(token, text, more);
}

void RowFormatter::WriteCell(Token token, std::string_view text, bool more) {
  if (token == Token::kNull) {
    if (output_.format == Format::kJsonl) text_.Append("null");
    if (output_.format == Format::kCsv) WriteCsvText(text, false);
  } else if (token == Token::kNumber && output_.decimals &&
             std::ranges::count(key_cells_, cell_ - 1) == 0) {
    text_.Append(RoundNumber(text, *output_.decimals));
  } else if (token == Token::kNumber || token == Token::kInteger) {
    AppendPadded(text_, text);
  } else if (output_.format == Format::kTsv) {
    WriteTsvText(text);
  } else if (output_.format == Format::kCsv) {
    WriteCsvText(text, more);
  } else {
    if (token == Token::kText) text_.Append('"');
    AppendJsonEscaped(text_, text);
    if (!more) text_.Append('"');
  }
}

inline void RowFormatter::EndRow() {
  // A row with no cells, in jsonl, is still an object.
  if (cell_ == 0 && output_.format == Format::kJsonl) text_.Append('{');
  AppendPadded(text_, row_end_.view());
  cell_ = 0;
  --rows_left_;
  if (occurrences_ > 1) RepeatRow();
  occurrences_ = 0;
}

void RowFormatter::RepeatRow() {
  repeated_row_.Clear();
  repeated_row_.Append(text_.view().substr(after_position_));
  for (; occurrences_ > 1 && rows_left_ > 0; --occurrences_, --rows_left_) {
    WritePosition();
    AppendPadded(text_, repeated_row_.view());
    if (text_.size() >= kDrainBytes) Flush();
  }
}

// Goes on while rows are whole, have a cell for each column, occur once and need no escapes. With
// no state to keep between tokens, that is several times as fast.
void RowFormatter::WritePlainRows(ByteReader& tokens) {
  const size_t cells = last_lead_;
  const size_t row_framing = (cells + 1) * most_framing_bytes_;
  const size_t room = 2 * tokens.rest().size() + row_framing;
  char* row = text_.Reserve(room + row_framing);
  const Buffer* const leads = leads_.data();
  ByteReader unread = tokens;
  uint64_t rows = 0;
  // The rest of the tokens' text always fits, and the framing of one more row.
  const char* const limit = row + room;
  const std::string_view ending = plain_ending_.view();
  const uint64_t ending_word = FirstWord(ending);
  for (; rows < rows_left_ && row + unread.rest().size() < limit; ++rows) {
    ByteReader reader = unread;
    char* out = positions_ ? PutPosition(row, position_ + rows + 1) : row;
    size_t cell = 0;
    for (; cell < cells && !reader.done(); ++cell) {
      const auto token = static_cast<Token>(reader.Byte());
      const std::string_view text = reader.Sized();
      if (!StandsAsItIs(token, text)) break;
      out = CopyPadded(CopyPadded(out, leads[cell].view()), text);
    }
    if (cell < cells || reader.rest().size() < ending.size() ||
        FirstWord({reader.rest().data(), ending.size()}) != ending_word) {
      break;
    }
    reader.Bytes(ending.size());
    row = CopyPadded(out, row_end_.view());
    unread = reader;
  }
  text_.SetEnd(row);
  position_ += rows;
  rows_left_ -= rows;
  tokens = unread;
}

inline void RowFormatter::WriteToken(ByteReader& tokens) {
  const auto token = static_cast<Token>(tokens.Byte());
  const std::string_view text = tokens.Sized();
  if (token == Token::kEndRow) return EndRow();
  awaits_more_ = tokens.done();
  const bool more = awaits_more_ || static_cast<Token>(tokens.rest().front()) == Token::kMoreText;
  token == Token::kMoreText ? WriteCell(token, text, more) : StartCell(token, text, more);
}

void RowFormatter::Write(std::string_view packed) {
  // The last piece ended in a cell that might have gone on.
  if (!packed.empty() && std::exchange(awaits_more_, false) &&
      static_cast<Token>(packed.front()) != Token::kMoreText) {
    WriteCell(Token::kMoreText, packed.substr(0, 0), false);
  }
  for (ByteReader tokens(packed); !tokens.done() && rows_left_ > 0;) {
    if (cell_ == 0 && is_tsv_ && last_lead_ > 0) WritePlainRows(tokens);
    if (!tokens.done() && rows_left_ > 0) WriteToken(tokens);
  }
  // A ranked row stays whole, to be repeated.
  if (text_.size() >= kDrainBytes && (!positions_ || cell_ == 0)) Flush();
}

void RowFormatter::Flush() {
  drain_(text_);
  text_.Clear();
}

}  // namespace refold
