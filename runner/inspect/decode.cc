#include "runner/inspect/decode.h"

#include <algorithm>

#include "runner/query/result_cursor.h"

namespace refold {
namespace {

Cell NumberCell(std::string_view digits) {
  return {Value::Number(digits), std::string(digits), true};
}

Cell CellOf(const Value& value) {
  if (value.is_null()) return {};
  return value.is_number() ? NumberCell(value.text) : Cell::Excerpt(value.text);
}

// Stops a reducer, which may have more rows to write than there is time for.
struct Enough : std::exception {};

}  // namespace

Cell KeyCell(std::string_view encoded) {
  std::vector<Cell> parts;
  Value part;
  for (KeyReader reader(encoded); reader.Next(part);) {
    parts.push_back(part.is_null() ? Cell{{}, "(null)"} : CellOf(part));
    // Whole, so that a program can ask for it.
    parts.back().json = part;
  }
  return parts.size() == 1 ? parts.front() : Cell::List(parts);
}

Cell InputCell(const Job& job, const FileName& file) {
  if (job.inputs.size() == 1) return {};
  const std::string& name = job.inputs[file.input].name;
  return Cell::Text(name.empty() ? std::to_string(file.input + 1) : name);
}

const Column& ColumnOf(const ReducerTraits& reducer, const Entry& entry) {
  if (entry.column >= reducer.columns.size()) ThrowDamaged("an entry is in no column");
  return reducer.columns[entry.column];
}

std::string ColumnName(const ReducerTraits& reducer, size_t column) {
  const std::string& name = reducer.columns[column].name;
  return name.empty() ? std::to_string(column + 1) : name;
}

std::string_view KindName(const Column& column) {
  constexpr std::array<std::string_view, 3> kNames = {"total", "bag", "list"};
  return kNames[static_cast<size_t>(column.kind)];
}

bool HasSum(const Column& column) {
  return column.kind == Column::Kind::kTotal && column.takes == Column::Takes::kNumber;
}

Cell SumCell(const Sum& sum) { return NumberCell(sum.ToString()); }

void ForEachValue(const Entry& entry, const std::function<void(std::string_view)>& visit) {
  if (!entry.is_list()) return visit(entry.subkey);
  for (ByteReader values(entry.payload); !values.done();) visit(values.Sized());
}

Cell ValueCell(const Column& column, const Entry& entry, std::string_view value) {
  if (entry.is_total()) {
    Sum sum;
    if (!entry.payload.empty()) sum.AddEncoded(entry.payload);
    return HasSum(column) ? SumCell(sum) : Cell();
  }
  if (column.takes == Column::Takes::kTuple) {
    std::vector<Cell> cells;
    for (ByteReader tuple(value); !tuple.done();) cells.push_back(CellOf(ReadCell(tuple)));
    return Cell::List(cells);
  }
  Value decoded =
      column.takes == Column::Takes::kNumber ? Value::Number(value) : Value::Text(value);
  KeyReader bag_value(value);
  if (!entry.is_list()) bag_value.Next(decoded);
  if (column.show && decoded.kind == Value::Kind::kText) {
    return Cell::Excerpt(column.show(decoded.text));
  }
  return CellOf(decoded);
}

void GroupSize::Clear() { std::ranges::fill(columns_, PerColumn{}); }

void GroupSize::Add(const Entry& entry) {
  ColumnOf(*reducer_, entry);
  PerColumn& column = columns_[entry.column];
  ++column.entries;
  ForEachValue(entry, [&](std::string_view /*value*/) { column.values += entry.count; });
}

int64_t GroupSize::values() const {
  int64_t of_all_inputs = 0;
  int64_t of_single_inputs = 0;
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (reducer_->columns[i].only_input) {
      of_single_inputs += columns_[i].values;
    } else {
      of_all_inputs = std::max(of_all_inputs, columns_[i].values);
    }
  }
  return std::max(of_all_inputs, of_single_inputs);
}

void RowExcerpts::Add(std::string_view packed) {
  for (ByteReader tokens(packed); !tokens.done();) {
    const auto token = static_cast<Token>(tokens.Byte());
    const std::string_view text = tokens.Sized();
    if (token == Token::kEndRow) {
      EndRow();
      continue;
    }
    if (token != Token::kMoreText || cells_.empty()) cells_.push_back({token});
    std::string& cell = cells_.back().text;
    cell += text.substr(0, Cell::kExcerptBytes + 1 - cell.size());
  }
}

void RowExcerpts::EndRow() {
  std::vector<Cell> row;
  for (const auto& [token, text] : std::exchange(cells_, {})) {
    const bool is_number = token == Token::kNumber || token == Token::kInteger;
    row.push_back(token == Token::kNull ? Cell()
                  : is_number           ? NumberCell(text)
                                        : Cell::Excerpt(text));
  }
  if (!row.empty()) sink_(std::move(row));
}

void AddResultRows(const View& view, std::span<const KeyRange> keys, Window window, Sheet& sheet) {
  const std::vector<std::string>& header = view.job().reducer.header;
  Table& table = sheet.AddTable("rows", header, window);
  RowExcerpts excerpts([&](std::vector<Cell> row) {
    row.resize(header.size());
    if (table.Admit()) table.Add(std::move(row));
    if (table.has_more()) throw Enough();
  });
  RowWriter rows([&](std::string_view packed) { excerpts.Add(packed); });
  try {
    for (const KeyRange& range : keys) {
      for (ResultCursor cursor(view, range); cursor.NextKey(); rows.Flush()) cursor.WriteRows(rows);
    }
  } catch (const Enough&) {
    return;
  }
}

}  // namespace refold
