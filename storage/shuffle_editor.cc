#include "storage/shuffle_editor.h"

#include "storage/page_patch.h"

namespace refold {
namespace {

constexpr size_t kMostPatches = 6;
constexpr int kMostSteps = 6;

}  // namespace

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
                             size_t page_bytes, bool dense)
    : rows_(snapshot.Open(Family::kShuffle, dense)),
      writer_(writer),
      end_(std::move(end)),
      page_bytes_(page_bytes),
      dense_(dense),
      pages_(page_bytes,
             [this](const PageInfo& info, std::string_view page) {
               writer_.Put(info.bound, page);
               bound_written_ = info.bound == bound_.view();
             }),
      patch_(PageBuilder::kNeverSplit, [this](const PageInfo& /*info*/, std::string_view patch) {
        rewriting_ ? ApplyPatch({page_.data(), cursor_.start()}, patch, pages_)
                   : writer_.Merge(bound_.view(), patch);
      }) {}

void ShuffleEditor::SeekAmongPages() {
  if (ComparePadded(key_, bound_.view()) >= 0) OpenPageAbove(key_);
  if (rewriting_) {
    for (BoundCheck check(key_); has_entry_ && check.IsBelow(cursor_);) Keep();
  } else if (has_entry_) {
    const char* const start = cursor_.start();
    size_t common = 0;
    has_entry_ = cursor_.SkipBelow(key_, common);
    has_survivor_ = has_survivor_ || cursor_.start() != start;
  }
}

void ShuffleEditor::OpenPageAbove(std::string_view position) {
  target_ = position;
  target_ += '\0';
  Finish();
  // A step is much cheaper than a seek.
  for (int steps = dense_ ? kMostSteps : 0; steps > 0 && rows_.valid() && rows_.key() < target_;
       --steps) {
    rows_.Next();
  }
  if (!rows_.valid() || rows_.key() < target_) rows_.Seek(target_);
  page_.Clear();
  bound_.Clear();
  bound_.Append(rows_.valid() ? rows_.key() : end_);
  has_survivor_ = false;
  ends_key_ = true;
  has_entry_ = false;
  pages_.set_page_bytes(page_bytes_);
  if (!rows_.valid()) {
    open_to_end_ = true;
    StartRewriting();
    return;
  }
  page_.Append(rows_.value());
  ends_key_ = PageEndsKey(page_.view());
  cursor_.Open(page_.view());
  has_entry_ = cursor_.Next();
  // A page may grow for a while, and is then halved; it does not shed one entry at a time.
  if (2 * page_.size() < 3 * page_bytes_) pages_.set_page_bytes(2 * page_bytes_);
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

void ShuffleEditor::AddToPatch(const Entry& entry) {
  patch_.Add(entry);
  has_survivor_ = has_survivor_ || entry.count != 0;
  if (2 * patch_.bytes() > page_bytes_) StartRewriting();
}

// Catches up with what has been passed and patched so far.
void ShuffleEditor::StartRewriting() {
  rewriting_ = true;
  bound_written_ = false;
  patch_.Finish();
}

void ShuffleEditor::Finish() {
  if (!patch_.empty()) {
    // Every read pays for every patch. And no stored page may be empty, or grow without end.
    const bool patchable = PatchesIn(page_.view()) < kMostPatches &&
                           (has_survivor_ || has_entry_) &&
                           page_.size() + patch_.bytes() <= 3 * page_bytes_;
    patchable ? patch_.Finish() : StartRewriting();
  }
  if (!rewriting_) return;
  while (has_entry_) Keep();
  pages_.Finish(bound_.view(), ends_key_);
  if (!bound_written_ && !page_.empty()) writer_.Delete(bound_.view());
  rewriting_ = false;
}

}  // namespace refold
