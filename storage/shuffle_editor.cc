#include "storage/shuffle_editor.h"

namespace refold {

std::vector<std::string> AlignToPages(const Snapshot& snapshot,
                                      const std::vector<std::string>& splitters) {
  std::vector<std::string> bounds;
  Cursor rows = snapshot.Open(Family::kShuffle);
  for (const std::string& splitter : splitters) {
    std::string_view bound = splitter;
    if (rows.Seek(splitter)) {
      while (rows.valid() && !PageEndsKey(rows.value())) rows.Next();
      bound = rows.valid() ? rows.key() : kEndBound;
    }
    if (bound == kEndBound) break;
    if (bounds.empty() || bounds.back() < bound) bounds.emplace_back(bound);
  }
  bounds.emplace_back(kEndBound);
  return bounds;
}

ShuffleEditor::ShuffleEditor(const Snapshot& snapshot, TableWriter& writer, std::string end,
                             size_t page_bytes)
    : rows_(snapshot.Open(Family::kShuffle)),
      writer_(writer),
      end_(std::move(end)),
      page_bytes_(page_bytes),
      builder_(page_bytes, [this](const PageInfo& info, std::string_view page) {
        writer_.Put(info.bound, page);
        bound_written_ = info.bound == bound_.view();
      }) {}

void ShuffleEditor::SeekKey(std::string_view key) {
  key_ = key;
  if (ComparePadded(key, bound_.view()) >= 0) OpenPageAbove(key);
  for (BoundCheck check(key); has_entry_ && check.IsBelow(cursor_);) Keep();
}

void ShuffleEditor::OpenPageAbove(std::string_view position) {
  const std::string target(position);
  Finish();
  // When most pages change, a step is much cheaper than a seek.
  if (!rows_.valid() || (rows_.Next() && rows_.key() <= target)) rows_.Seek(target + '\0');
  page_.Clear();
  bound_.Clear();
  bound_.Append(rows_.valid() ? rows_.key() : end_);
  entries_passed_ = 0;
  ends_key_ = true;
  has_entry_ = false;
  builder_.set_page_bytes(page_bytes_);
  if (!rows_.valid()) return;
  page_.Append(rows_.value());
  ends_key_ = PageEndsKey(page_.view());
  cursor_.Open(page_.view());
  has_entry_ = cursor_.Next();
  // A page may grow for a while, and is then halved; it does not shed one entry at a time.
  if (2 * page_.size() < 3 * page_bytes_) builder_.set_page_bytes(2 * page_bytes_);
}

const Entry* ShuffleEditor::PeekAcrossPages(const Entry* limit) {
  while (!has_entry_) {
    const std::string_view bound = bound_.view();
    const bool key_goes_on =
        bound.size() > key_.size() && bound.starts_with(key_) && bound[key_.size()] == 0;
    if (!key_goes_on || (limit != nullptr && TailIsBelow(*limit, bound))) return nullptr;
    OpenPageAbove(bound);
  }
  const Entry& entry = cursor_.entry();
  if (ComparePadded(entry.key, key_) != 0) return nullptr;
  return limit == nullptr || CompareWithinKey(entry, *limit) <= 0 ? &entry : nullptr;
}

void ShuffleEditor::Keep() {
  if (changed_) builder_.Add(cursor_.entry());
  ++entries_passed_;
  has_entry_ = cursor_.Next();
}

void ShuffleEditor::Drop() {
  if (!changed_) StartChange();
  has_entry_ = cursor_.Next();
}

// A page that is only read is not encoded again, so the first change has to catch up.
void ShuffleEditor::StartChange() {
  changed_ = true;
  bound_written_ = false;
  if (entries_passed_ == 0) return;
  cursor_.Open(page_.view());
  has_entry_ = cursor_.Next();
  for (size_t left = entries_passed_; left > 0; --left) Keep();
}

void ShuffleEditor::Finish() {
  if (!changed_) return;
  while (has_entry_) Keep();
  builder_.Finish(bound_.view(), ends_key_);
  if (!bound_written_ && !page_.empty()) writer_.Delete(bound_.view());
  changed_ = false;
}

}  // namespace refold
