#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "runner/inspect/sheet.h"
#include "runner/query/key_range.h"
#include "runner/query/view.h"

// Turns what is stored into cells.
namespace refold {

// For programs as the API gives it: a scalar if it has one part, else an array.
Cell KeyCell(std::string_view encoded);
// The name or number of the file's input, if the job has several.
Cell InputCell(const Job& job, const FileName& file);

// Throws if the entry is in none of the reducer's.
const Column& ColumnOf(const ReducerTraits& reducer, const Entry& entry);
// Its name, or else its number.
std::string ColumnName(const ReducerTraits& reducer, size_t column);
std::string_view KindName(const Column& column);
bool HasSum(const Column& column);
Cell SumCell(const Sum& sum);

// Calls `visit` with each stored value of a list or bag entry, or once, with none, for a total.
void ForEachValue(const Entry& entry, const std::function<void(std::string_view)>& visit);
// The value itself, or for a total its sum.
Cell ValueCell(const Column& column, const Entry& entry, std::string_view value);

// The size of some entries, such as those of one key.
class GroupSize {
 public:
  struct PerColumn {
    int64_t values = 0;
    uint64_t entries = 0;
  };

  explicit GroupSize(const ReducerTraits& reducer)
      : reducer_(&reducer), columns_(reducer.columns.size()) {}

  void Clear();
  void Add(const Entry& entry);

  // How many emits they stand for.
  int64_t values() const;
  const PerColumn& operator[](size_t column) const { return columns_[column]; }

 private:
  const ReducerTraits* reducer_;
  std::vector<PerColumn> columns_;
};

// Turns packed rows into rows of excerpts, in bounded memory.
class RowExcerpts {
 public:
  using Sink = std::function<void(std::vector<Cell> row)>;

  explicit RowExcerpts(Sink sink) : sink_(std::move(sink)) {}
  void Add(std::string_view packed);
  // Ends a row that was cut short, if there is one.
  void EndRow();

 private:
  struct Pending {
    Token token;
    std::string text;
  };

  Sink sink_;
  std::vector<Pending> cells_;
};

// Adds the table "rows", with the result of some keys.
void AddResultRows(const View& view, std::span<const KeyRange> keys, Window window, Sheet& sheet);

}  // namespace refold
