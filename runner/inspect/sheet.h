#pragma once

#include <concepts>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runner/output/json.h"

namespace refold {

// One datum, for programs and for people. By default it is null, and shows as nothing.
struct Cell {
  static Cell Text(std::string_view text);
  // Text of any length, cut short if it is long.
  static Cell Excerpt(std::string_view text);
  static Cell Number(std::integral auto number) { return {number, std::to_string(number), true}; }
  static Cell Flag(bool value) { return {value, value ? "yes" : "no"}; }
  static Cell Bytes(uint64_t bytes);
  static Cell Seconds(int64_t nanos);
  // ISO 8601, in UTC.
  static Cell Time(int64_t nanos);
  static Cell List(std::span<const Cell> cells);
  // For programs only.
  static Cell Hidden(Json json) { return {std::move(json)}; }

  static constexpr size_t kExcerptBytes = 1000;

  Json json;
  std::string text;  // printable
  bool is_number = false;
};

// Which of a table's rows are wanted.
struct Window {
  uint64_t offset = 0;
  uint64_t limit = UINT64_MAX;
  size_t memory_bytes = SIZE_MAX;  // ends the page early
  bool paged = false;              // the reader can ask for the next page
};

class Table {
 public:
  Table(std::string name, std::vector<std::string> columns, Window window)
      : name_(std::move(name)), columns_(std::move(columns)), window_(window) {}

  // Counts a row. True if it is within the window: then Add it.
  bool Admit();
  void Add(std::vector<Cell> row);
  // Whether Admit has met a row past the window.
  bool has_more() const { return has_more_; }
  // How many further calls of Admit can still matter.
  uint64_t rows_wanted() const;
  uint64_t rows_met() const { return rows_met_; }

 private:
  friend class Sheet;

  uint64_t next_offset() const { return window_.offset + rows_.size(); }
  Json AsJson() const;
  std::string AsText() const;

  std::string name_;
  std::vector<std::string> columns_;
  Window window_;
  std::vector<std::vector<Cell>> rows_;
  uint64_t rows_met_ = 0;
  size_t bytes_ = 0;
  bool has_more_ = false;
};

// What an inspection found: facts, tables and notes. People get aligned columns, without the tables
// and columns that show nothing. Programs get one object, in which a table is an array of objects.
class Sheet {
 public:
  Sheet& Add(std::string name, Cell fact);
  // The table lasts as long as the sheet.
  Table& AddTable(std::string name, std::vector<std::string> columns, Window window = {});
  void Note(std::string note) { notes_.push_back(std::move(note)); }

  // The key was not found, or the check did not pass.
  void Fail() { failed_ = true; }
  bool failed() const { return failed_; }

  Json AsJson() const;
  std::string AsText() const;
  std::string Format(bool as_json) const { return as_json ? AsJson().text() + '\n' : AsText(); }

 private:
  std::vector<std::pair<std::string, Cell>> facts_;
  std::deque<Table> tables_;
  std::vector<std::string> notes_;
  bool failed_ = false;
};

}  // namespace refold
