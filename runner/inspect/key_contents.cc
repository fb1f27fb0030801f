#include "runner/inspect/key_contents.h"

#include <fmt/core.h>

#include "runner/inspect/decode.h"
#include "runner/query/result_cursor.h"

namespace refold {
namespace {

// Joins the first few of some items.
class Summary {
 public:
  void Add(const std::string& item) {
    if (count_++ < kMostShown) text_ += (text_.empty() ? "" : "; ") + item;
  }
  std::string Finish(bool is_whole) const {
    return is_whole && count_ <= kMostShown ? text_ : text_ + "; ...";
  }

 private:
  static constexpr size_t kMostShown = 3;

  std::string text_;
  size_t count_ = 0;
};

class EntryContents final : public KeyContents {
 public:
  EntryContents(const ReducerTraits& reducer, std::unique_ptr<Entries> entries)
      : reducer_(reducer), keys_(std::move(entries)) {}

  bool Next() override {
    if (!keys_.NextKey()) return false;
    content_.Clear();
    while (const Entry* entry = keys_.NextEntry()) {
      packed_.Clear();
      packed_.Append(static_cast<char>(entry->column));
      AppendVarint(packed_, ZigZag(entry->count));
      AppendSized(packed_, entry->subkey);
      AppendSized(packed_, entry->payload);
      content_.Add(packed_.view());
    }
    return true;
  }

  std::string_view key() const override { return keys_.key(); }

  std::string Describe() const override {
    Summary summary;
    for (ByteReader packed(content_.view()); !packed.done();) {
      Entry entry{.column = packed.Byte()};
      entry.count = UnZigZag(packed.Varint());
      entry.subkey = packed.Sized();
      entry.payload = packed.Sized();
      ForEachValue(entry, [&](std::string_view stored) {
        const std::string value = ValueCell(ColumnOf(reducer_, entry), entry, stored).text;
        summary.Add(entry.is_total() ? fmt::format("count {}{}{}", entry.count,
                                                   value.empty() ? "" : ", sum ", value)
                                     : fmt::format("{} x {}", entry.count, value));
      });
    }
    return summary.Finish(content_.is_whole());
  }

 private:
  const ReducerTraits& reducer_;
  KeyWalk keys_;
  Buffer packed_;
};

class RowContents : public KeyContents {
 public:
  std::string Describe() const override {
    Summary summary;
    RowExcerpts rows([&](const std::vector<Cell>& row) { summary.Add(Cell::List(row).text); });
    rows.Add(content_.view());
    rows.EndRow();
    return summary.Finish(content_.is_whole());
  }

 protected:
  RowWriter rows_{[this](std::string_view packed) { content_.Add(packed); }};
};

class ResultContents final : public RowContents {
 public:
  ResultContents(const View& view, const Limits& limits) : cursor_(view, {}, limits.group_bytes) {}

  bool Next() override {
    if (!cursor_.NextKey()) return false;
    content_.Clear();
    cursor_.WriteRows(rows_);
    rows_.Flush();
    return true;
  }

  std::string_view key() const override { return cursor_.key(); }

 private:
  ResultCursor cursor_;
};

class ReducedContents final : public RowContents, private ReduceCounters {
 public:
  ReducedContents(const View& view, const Limits& limits, Counters& counters)
      : keys_(ShuffleEntries(view, {})),
        reducer_(view.job().new_reducer()),
        group_(view.job().reducer.columns.size(), view.order(), view.scratch(limits.group_bytes)),
        counters_(counters) {}

  bool Next() override {
    for (content_.Clear(); content_.empty(); rows_.Flush()) {
      if (!keys_.NextKey()) return false;
      group_.Begin(keys_.key());
      while (const Entry* entry = keys_.NextEntry()) group_.Add(*entry);
      group_.End();
      reducer_->Reduce(group_, rows_, *this);
    }
    return true;
  }

  std::string_view key() const override { return keys_.key(); }

 private:
  void Count(std::string_view counter, int64_t amount) override {
    AddCounters(counters_, {{std::string(counter), amount}});
  }

  KeyWalk keys_;
  std::unique_ptr<Reducer> reducer_;
  GroupBuffer group_;
  Counters& counters_;
};

}  // namespace

std::unique_ptr<KeyContents> ContentsOfEntries(const ReducerTraits& reducer,
                                               std::unique_ptr<Entries> entries) {
  return std::make_unique<EntryContents>(reducer, std::move(entries));
}

std::unique_ptr<KeyContents> ContentsOfResult(const View& view, const Limits& limits) {
  return std::make_unique<ResultContents>(view, limits);
}

std::unique_ptr<KeyContents> ContentsOfReduction(const View& view, const Limits& limits,
                                                 Counters& counters) {
  return std::make_unique<ReducedContents>(view, limits, counters);
}

}  // namespace refold
