#pragma once

#include <memory>
#include <optional>

#include "runner/engine/group_buffer.h"
#include "runner/query/key_range.h"
#include "runner/query/view.h"
#include "storage/page_cursor.h"

namespace refold {

// The family that a job's rows are read from: its results, or else the shuffle.
Family ResultFamily(const Job& job);

// Rows of that family, in order.
class StoredRows {
 public:
  virtual ~StoredRows() = default;
  // `value` is padded. Both last until the next call.
  virtual bool Next(std::string_view& key, std::string_view& value) = 0;
};

// Those that can hold keys at or above `from`.
class RowsFrom final : public StoredRows {
 public:
  RowsFrom(const ShardSet& shards, Family family, std::string_view from, bool bulk);
  void Seek(std::string_view from);
  bool Next(std::string_view& key, std::string_view& value) override;

 private:
  Cursor cursor_;
  bool started_ = false;
  Buffer value_;
};

// Reads a job's result, key by key.
class ResultCursor final : private ReduceCounters {
 public:
  static constexpr size_t kDefaultGroupBytes = size_t{4} << 20;

  ResultCursor(const View& view, const KeyRange& range, size_t group_bytes = kDefaultGroupBytes);
  // For WriteAll.
  ResultCursor(const View& view, size_t group_bytes);
  // For a cursor that was made with a range: starts on another.
  void Seek(const KeyRange& range);
  // `rows` start and end between keys.
  void WriteAll(StoredRows& rows, RowWriter& out);

  // To the next key that has rows.
  bool NextKey();
  // Encoded and padded.
  std::string_view key() const { return group_ ? group_->key() : key_.view(); }
  // At most once per key.
  void WriteRows(RowWriter& out);
  // The same, packed in memory.
  Buffer Rows();

  // How often the key occurs, in a ranked job.
  int64_t occurrences() const { return (*group_)[0].count; }

 private:
  void Count(std::string_view /*counter*/, int64_t /*amount*/) override {}
  void Restart(StoredRows& rows);
  void StartOn(const KeyRange& range);
  bool NextPage();
  void GatherAcrossPages();
  void NextResultRow();
  bool NextGroup();
  bool NextStoredKey();

  std::optional<RowsFrom> own_rows_;
  StoredRows* rows_ = nullptr;
  Buffer to_;
  bool has_next_ = false;
  Buffer key_;

  // Where rows are made from the shuffle.
  std::unique_ptr<Reducer> reducer_;
  std::optional<GroupBuffer> group_;
  bool every_key_has_rows_ = false;
  PageCursor page_;
  bool entry_is_used_ = false;

  // Where they are stored.
  std::string_view next_key_;
  std::string_view next_piece_;
};

}  // namespace refold
