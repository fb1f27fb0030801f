#pragma once

#include <functional>
#include <string>
#include <vector>

#include "refold/rows.h"
#include "runner/spec/job.h"

namespace refold {

// Turns packed rows into tsv, csv or jsonl, as they stream by. It applies `decimals` and `limit`,
// and gives a ranked job's rows their positions.
class RowFormatter {
 public:
  // May swap the buffer for another.
  using Drain = std::function<void(Buffer& text)>;

  RowFormatter(const Job& job, const OutputSpec& output, bool positions, Drain drain);

  void WriteHeader();
  void Write(std::string_view packed);
  // Drains what is left.
  void Flush();

  void set_rows_before(uint64_t rows) { position_ = rows; }
  bool is_full() const { return rows_left_ == 0; }

 private:
  void WritePlainRows(ByteReader& tokens);
  char* PutPosition(char* out, uint64_t position) const;
  bool StandsAsItIs(Token token, std::string_view text) const;
  void WriteToken(ByteReader& tokens);
  void WritePosition();
  void StartCell(Token token, std::string_view text, bool more);
  void WriteCell(Token token, std::string_view text, bool more);
  void WriteTsvText(std::string_view text);
  void WriteCsvText(std::string_view text, bool more);
  void EndRow();
  void RepeatRow();

  const OutputSpec& output_;
  std::vector<std::string> names_;
  std::vector<size_t> key_cells_;
  size_t verbatim_cells_;  // how many at the start of a row tsv writes as they came
  bool positions_;
  bool is_tsv_;
  bool rounds_;
  Drain drain_;
  // What stands before each cell, then one for any further cell.
  std::vector<Buffer> leads_;
  size_t last_lead_ = 0;
  Buffer position_lead_;
  Buffer row_end_;
  Buffer plain_ending_;            // the tokens after the cells of a row that occurs once
  size_t most_framing_bytes_ = 0;  // that a token adds to its text

  Buffer text_;
  size_t after_position_ = 0;
  Buffer repeated_row_;
  size_t cell_ = 0;
  bool awaits_more_ = false;
  uint64_t occurrences_ = 0;
  uint64_t position_ = 0;
  uint64_t rows_left_;
  Buffer csv_cell_;
  bool csv_quote_open_ = false;
};

}  // namespace refold
