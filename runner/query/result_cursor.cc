#include "runner/query/result_cursor.h"

#include "storage/results.h"

namespace refold {

Family ResultFamily(const Job& job) {
  return job.reducer.store_rows ? Family::kResults : Family::kShuffle;
}

RowsFrom::RowsFrom(const ShardSet& shards, Family family, std::string_view from, bool bulk)
    : cursor_(shards.Open(family, bulk)) {
  cursor_.Seek(from);
}

void RowsFrom::Seek(std::string_view from) {
  cursor_.Seek(from);
  started_ = false;
}

bool RowsFrom::Next(std::string_view& key, std::string_view& value) {
  if (std::exchange(started_, true) && cursor_.valid()) cursor_.Next();
  if (!cursor_.valid()) return false;
  value_.Clear();
  value_.Append(cursor_.value());
  key = cursor_.key();
  value = value_.view();
  return true;
}

ResultCursor::ResultCursor(const View& view, size_t group_bytes) {
  if (view.job().reducer.store_rows) return;
  reducer_ = view.job().new_reducer();
  every_key_has_rows_ = view.job().reducer.every_key_has_rows;
  group_.emplace(view.job().reducer.columns.size(), view.order(), view.scratch(group_bytes));
}

ResultCursor::ResultCursor(const View& view, const KeyRange& range, size_t group_bytes)
    : ResultCursor(view, group_bytes) {
  own_rows_.emplace(view.shards(), ResultFamily(view.job()), range.from, range.is_everything());
  StartOn(range);
}

void ResultCursor::Seek(const KeyRange& range) {
  own_rows_.value().Seek(range.from);
  StartOn(range);
}

void ResultCursor::StartOn(const KeyRange& range) {
  to_.Clear();
  if (range.to != kEndBound) to_.Append(range.to);
  Restart(own_rows_.value());
  const Buffer from(range.from);
  while (group_ && has_next_ && ComparePadded(page_.entry().key, from.view()) < 0) {
    has_next_ = page_.Next() || NextPage();
  }
}

[[gnu::noinline]] void ResultCursor::Restart(StoredRows& rows) {
  rows_ = &rows;
  key_.Clear();
  entry_is_used_ = false;
  if (group_) {
    has_next_ = NextPage();
  } else {
    NextResultRow();
  }
}

bool ResultCursor::NextPage() {
  std::string_view bound;
  std::string_view page;
  if (!rows_->Next(bound, page)) return false;
  page_.Open(page);
  return page_.Next();
}

void ResultCursor::NextResultRow() {
  for (std::string_view row_key; (has_next_ = rows_->Next(row_key, next_piece_));) {
    const ResultRowKey parsed = ResultRowKey::Parse(row_key);
    next_key_ = parsed.key;
    if (!parsed.is_counters()) return;
  }
}

// The key stays in the page's cursor, which moves on only for the next group.
[[gnu::always_inline]] inline bool ResultCursor::NextGroup() {
  const Entry& entry = page_.entry();
  if (entry_is_used_) [[likely]] {
    page_.Next();
  } else if (!has_next_) {
    return false;
  }
  if (!to_.empty() && ComparePadded(entry.key, to_.view()) >= 0) {
    entry_is_used_ = false;
    return false;
  }
  group_->Begin(entry.key);
  for (group_->Add(entry); !page_.is_last() && !page_.ends_key(); group_->Add(entry)) page_.Next();
  entry_is_used_ = !page_.is_last();
  if (!entry_is_used_) [[unlikely]] {
    GatherAcrossPages();
  }
  group_->End();
  return true;
}

[[gnu::noinline]] void ResultCursor::GatherAcrossPages() {
  const Entry& entry = page_.entry();
  key_.Clear();
  key_.Append(entry.key);
  group_->set_key(key_.view());
  for (has_next_ = NextPage(); has_next_ && entry.key == key_.view();) {
    do {
      group_->Add(entry);
    } while (page_.Next() && !page_.starts_key());
    if (page_.start() == page_.end()) has_next_ = NextPage();
  }
}

[[gnu::noinline]] bool ResultCursor::NextStoredKey() {
  while (has_next_ && next_key_ == key_.view()) NextResultRow();
  if (!has_next_ || (!to_.empty() && next_key_ >= to_.view())) return false;
  key_.Clear();
  key_.Append(next_key_);
  return true;
}

bool ResultCursor::NextKey() {
  if (!group_) return NextStoredKey();
  while (NextGroup()) {
    if (every_key_has_rows_ || reducer_->HasRows(*group_)) return true;
  }
  return false;
}

[[gnu::flatten]] void ResultCursor::WriteAll(StoredRows& rows, RowWriter& out) {
  for (Restart(rows); NextKey();) WriteRows(out);
}

void ResultCursor::WriteRows(RowWriter& out) {
  if (group_) return reducer_->Reduce(*group_, out, *this);
  for (; has_next_ && next_key_ == key_.view(); NextResultRow()) out.AddPacked(next_piece_);
}

Buffer ResultCursor::Rows() {
  Buffer packed;
  RowWriter writer([&](std::string_view piece) { packed.Append(piece); });
  WriteRows(writer);
  writer.Flush();
  return packed;
}

}  // namespace refold
