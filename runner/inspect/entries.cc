#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "runner/inspect/decode.h"
#include "runner/inspect/stored_entries.h"
#include "runner/inspect/views.h"

// The views of the shuffle.
namespace refold {
namespace {

Table& AddEntryTable(const Inspection& inspection, Sheet& sheet) {
  return sheet.AddTable("entries", {"key", "column", "kind", "segment", "count", "sum", "value"},
                        inspection.Page());
}

// A row for each of its values.
void AddEntry(const ReducerTraits& reducer, const Entry& entry, Table& table) {
  const Column& column = ColumnOf(reducer, entry);
  ForEachValue(entry, [&](std::string_view stored) {
    if (!table.Admit()) return;
    const Cell value = ValueCell(column, entry, stored);
    table.Add({KeyCell(entry.key), Cell::Text(ColumnName(reducer, entry.column)),
               Cell::Text(KindName(column)),
               entry.is_list() ? Cell::Number(SegmentOfSubkey(entry.subkey)) : Cell(),
               Cell::Number(entry.count), entry.is_total() ? value : Cell(),
               entry.is_total() ? Cell() : value});
  });
}

// The keys with the most values; of equals, the first.
class Heaviest {
 public:
  struct Group {
    int64_t values;
    std::string key;
  };

  explicit Heaviest(uint64_t count) : count_(count) {}

  // Keys come in ascending order.
  void Add(std::string_view key, int64_t values) {
    if (heap_.size() == count_) {
      if (values <= heap_.front().values) return;
      std::ranges::pop_heap(heap_, IsHeavier);
      heap_.pop_back();
    }
    heap_.push_back({values, std::string(key)});
    std::ranges::push_heap(heap_, IsHeavier);
  }

  std::vector<Group> Take() {
    std::ranges::sort_heap(heap_, IsHeavier);
    return std::move(heap_);
  }

 private:
  static bool IsHeavier(const Group& a, const Group& b) {
    return a.values != b.values ? a.values > b.values : a.key < b.key;
  }

  uint64_t count_;
  std::vector<Group> heap_;
};

// Bucket N holds the groups of 2^N to 2^(N+1) - 1 values.
class Histogram {
 public:
  void Add(int64_t values) {
    const size_t bucket = std::bit_width(static_cast<uint64_t>(values) | 1) - 1;
    if (bucket >= buckets_.size()) buckets_.resize(bucket + 1);
    ++buckets_[bucket].keys;
    buckets_[bucket].values += values;
  }

  void AddTo(Sheet& sheet) const {
    constexpr uint64_t kBarWidth = 40;
    Table& table = sheet.AddTable("histogram", {"from", "to", "keys", "values", "share"});
    uint64_t keys = 0;
    for (const Bucket& bucket : buckets_) keys += bucket.keys;
    for (size_t i = 0; i < buckets_.size(); ++i) {
      const Bucket& bucket = buckets_[i];
      if (bucket.keys == 0 && table.rows_met() == 0) continue;
      table.Admit();
      const uint64_t least = uint64_t{1} << i;
      table.Add({Cell::Number(least), Cell::Number(2 * least - 1), Cell::Number(bucket.keys),
                 Cell::Number(bucket.values),
                 Cell{static_cast<double>(bucket.keys) / static_cast<double>(keys),
                      std::string((bucket.keys * kBarWidth + keys - 1) / keys, '#')}});
    }
  }

 private:
  struct Bucket {
    uint64_t keys = 0;
    int64_t values = 0;
  };

  std::vector<Bucket> buckets_;
};

Cell ShareCell(int64_t part, int64_t whole) {
  const double share = whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
  return {share, fmt::format("{:.2f}%", 100 * share), true};
}

}  // namespace

void InspectShuffle(const Inspection& inspection, Sheet& sheet) {
  Table& table = AddEntryTable(inspection, sheet);
  const std::unique_ptr<Entries> entries =
      ShuffleEntries(inspection.view, inspection.question.range);
  for (const Entry* entry = nullptr; !table.has_more() && (entry = entries->Next()) != nullptr;) {
    inspection.monitor.CheckStop();
    AddEntry(inspection.view.job().reducer, *entry, table);
  }
}

void InspectKey(const Inspection& inspection, Sheet& sheet) {
  const View& view = inspection.view;
  const ReducerTraits& reducer = view.job().reducer;
  const std::vector<KeyRange> keys = KeysNamed(view.job(), inspection.question.key);
  Table& columns = sheet.AddTable("columns", {"column", "kind", "values", "stored_entries"});
  Table& table = AddEntryTable(inspection, sheet);
  GroupSize size(reducer);
  for (const KeyRange& range : keys) {
    const std::unique_ptr<Entries> entries = ShuffleEntries(view, range);
    while (const Entry* entry = entries->Next()) {
      inspection.monitor.CheckStop();
      size.Add(*entry);
      if (!table.has_more()) AddEntry(reducer, *entry, table);
    }
  }
  sheet.Add("values", Cell::Number(size.values()));
  AddResultRows(view, keys, inspection.Page(), sheet);
  if (table.rows_met() == 0) return sheet.Fail();
  for (size_t i = 0; i < reducer.columns.size(); ++i) {
    columns.Add({Cell::Text(ColumnName(reducer, i)), Cell::Text(KindName(reducer.columns[i])),
                 Cell::Number(size[i].values), Cell::Number(size[i].entries)});
  }
}

void InspectSkew(const Inspection& inspection, Sheet& sheet) {
  const Window page = inspection.Page(10);
  // The keys before the page are held too.
  if (const uint64_t most = page.memory_bytes / sizeof(Cell); page.offset > most) {
    throw Error(fmt::format("skew ranks only the {} heaviest keys; lower the offset", most),
                Error::Kind::kUsage);
  }
  Table& table = sheet.AddTable("heaviest", {"key", "values", "share"}, page);
  Heaviest heaviest(table.rows_wanted());
  Histogram histogram;
  GroupSize size(inspection.view.job().reducer);
  uint64_t groups = 0;
  int64_t values = 0;
  for (KeyWalk keys(ShuffleEntries(inspection.view, inspection.question.range)); keys.NextKey();
       size.Clear(), ++groups) {
    inspection.monitor.CheckStop();
    while (const Entry* entry = keys.NextEntry()) size.Add(*entry);
    const int64_t own = size.values();
    heaviest.Add(keys.key(), own);
    histogram.Add(own);
    values += own;
  }
  sheet.Add("keys", Cell::Number(groups)).Add("values", Cell::Number(values));
  for (const Heaviest::Group& group : heaviest.Take()) {
    if (table.Admit()) {
      table.Add({KeyCell(group.key), Cell::Number(group.values), ShareCell(group.values, values)});
    }
  }
  histogram.AddTo(sheet);
}

}  // namespace refold
