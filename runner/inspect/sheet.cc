#include "runner/inspect/sheet.h"

#include <fmt/core.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "runner/output/report.h"
#include "storage/base/text.h"

namespace refold {
namespace {

constexpr int64_t kNanosPerSecond = 1'000'000'000;
// A wider cell pushes the rest of its own row aside, and no other.
constexpr size_t kMostAlignedWidth = 100;

// The terminal columns that valid UTF-8 takes.
size_t WidthOf(std::string_view text) {
  size_t width = 0;
  for (size_t at = 0; at < text.size();) {
    UChar32 character = 0;
    U8_NEXT_UNSAFE(text, at, character);
    if ((U_GET_GC_MASK(character) & (U_GC_MN_MASK | U_GC_ME_MASK | U_GC_CF_MASK)) != 0) continue;
    const int east_asian = u_getIntPropertyValue(character, UCHAR_EAST_ASIAN_WIDTH);
    width += east_asian == U_EA_WIDE || east_asian == U_EA_FULLWIDTH ? 2 : 1;
  }
  return width;
}

std::string Label(std::string name) {
  std::ranges::replace(name, '_', ' ');
  return name;
}

struct ColumnLayout {
  size_t index = 0;
  size_t width = 0;
  bool to_right = false;
};

void AppendLine(std::string& out, std::span<const ColumnLayout> layout, std::span<const Cell> row) {
  size_t gap = 0;
  for (const ColumnLayout& column : layout) {
    const std::string& text = row[column.index].text;
    const size_t padding = column.width - std::min(column.width, WidthOf(text));
    if (column.to_right) gap += padding;
    if (!text.empty()) out.append(std::exchange(gap, 0), ' ').append(text);
    gap += 2 + (column.to_right ? 0 : padding);
  }
  out += '\n';
}

}  // namespace

Cell Cell::Text(std::string_view text) { return {text, Printable(text)}; }

Cell Cell::Excerpt(std::string_view text) {
  if (text.size() <= kExcerptBytes) return Text(text);
  size_t end = kExcerptBytes;
  while (end > kExcerptBytes - U8_MAX_LENGTH && U8_IS_TRAIL(text[end])) --end;
  return Text(std::string(text.substr(0, end)) + "...");
}

Cell Cell::Bytes(uint64_t bytes) { return {bytes, FormatBytes(bytes), true}; }

Cell Cell::Seconds(int64_t nanos) {
  return {Json::Raw(fmt::format("{:.6f}", static_cast<double>(nanos) / kNanosPerSecond)),
          FormatNanos(nanos), true};
}

Cell Cell::Time(int64_t nanos) {
  const std::time_t seconds = nanos / kNanosPerSecond;
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%T", gmtime_r(&seconds, &parts));
  return Text(fmt::format("{}.{:03}Z", text.data(), nanos % kNanosPerSecond / 1'000'000));
}

Cell Cell::List(std::span<const Cell> cells) {
  Cell list{Json::Array()};
  for (const Cell& cell : cells) {
    list.json.Add(cell.json);
    list.text += (&cell == cells.data() ? "" : " | ") + cell.text;
  }
  return list;
}

bool Table::Admit() {
  if (rows_met_++ < window_.offset) return false;
  has_more_ = rows_.size() >= window_.limit || bytes_ > window_.memory_bytes;
  return !has_more_;
}

void Table::Add(std::vector<Cell> row) {
  for (const Cell& cell : row) bytes_ += sizeof cell + cell.text.size() + cell.json.text().size();
  rows_.push_back(std::move(row));
}

uint64_t Table::rows_wanted() const {
  const uint64_t most_rows = std::min<uint64_t>(window_.limit, window_.memory_bytes / sizeof(Cell));
  return has_more_ ? 0 : std::min<uint64_t>(window_.offset, INT64_MAX) + most_rows + 2 - rows_met_;
}

Json Table::AsJson() const {
  Json rows = Json::Array();
  for (const std::vector<Cell>& row : rows_) {
    Json object = Json::Object();
    for (size_t i = 0; i < row.size(); ++i) object.Add(columns_[i], row[i].json);
    rows.Add(object);
  }
  return rows;
}

std::string Table::AsText() const {
  std::vector<Cell> header;
  std::vector<ColumnLayout> layout;
  for (size_t i = 0; i < columns_.size(); ++i) {
    header.push_back(Cell::Text(columns_[i]));
    ColumnLayout column{i, WidthOf(header[i].text), true};
    bool shows_something = false;
    for (const std::vector<Cell>& row : rows_) {
      if (row[i].text.empty()) continue;
      shows_something = true;
      column.to_right = column.to_right && row[i].is_number;
      if (const size_t width = WidthOf(row[i].text); width <= kMostAlignedWidth) {
        column.width = std::max(column.width, width);
      }
    }
    if (shows_something) layout.push_back(column);
  }
  std::string text = Label(name_) + ":\n";
  AppendLine(text, layout, header);
  for (const std::vector<Cell>& row : rows_) AppendLine(text, layout, row);
  if (!has_more_) return text;
  return text + (window_.paged ? fmt::format("... more with --offset {}\n", next_offset())
                               : "... and more\n");
}

Sheet& Sheet::Add(std::string name, Cell fact) {
  facts_.emplace_back(std::move(name), std::move(fact));
  return *this;
}

Table& Sheet::AddTable(std::string name, std::vector<std::string> columns, Window window) {
  return tables_.emplace_back(std::move(name), std::move(columns), window);
}

Json Sheet::AsJson() const {
  Json object = Json::Object();
  for (const auto& [name, fact] : facts_) object.Add(name, fact.json);
  uint64_t next_offset = UINT64_MAX;
  for (const Table& table : tables_) {
    object.Add(table.name_, table.AsJson());
    if (table.window_.paged && table.has_more()) {
      next_offset = std::min(next_offset, table.next_offset());
    }
  }
  if (std::ranges::any_of(tables_, [](const Table& table) { return table.window_.paged; })) {
    object.Add("next_offset", next_offset == UINT64_MAX ? Json() : Json(next_offset));
  }
  return object.Add("notes", Json::ArrayOf(notes_));
}

std::string Sheet::AsText() const {
  std::array<ColumnLayout, 2> layout = {{{0}, {1}}};
  for (const auto& [name, fact] : facts_) {
    if (!fact.text.empty()) layout[0].width = std::max(layout[0].width, name.size());
  }
  std::string text;
  for (const auto& [name, fact] : facts_) {
    if (!fact.text.empty()) AppendLine(text, layout, std::array{Cell::Text(Label(name)), fact});
  }
  for (const Table& table : tables_) {
    if (!table.rows_.empty()) text += '\n' + table.AsText();
  }
  if (!notes_.empty()) text += '\n';
  for (const std::string& note : notes_) text += Printable(note) + '\n';
  return text;
}

}  // namespace refold
