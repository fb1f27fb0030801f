#include "storage/feed.h"

#include "storage/base/archive.h"

namespace refold {
namespace {

constexpr size_t kRowBytes = size_t{32} << 10;

std::string RecordKey(uint64_t generation) { return NumericKey(generation, 0U, 0U); }

}  // namespace

void FeedStage::Range::Add(const Change& change) {
  AppendSized(row_, change.key);
  AppendSized(row_, change.old_rows);
  AppendSized(row_, change.new_rows);
  if (row_.size() >= kRowBytes) Flush();
}

void FeedStage::Range::Flush() {
  if (feed_.bytes_ + row_.size() > feed_.limits_.bytes) feed_.Reset();
  if (!row_.empty() && !feed_.is_reset()) {
    if (writer_ == nullptr) writer_ = &feed_.transaction_.NewWriter(Family::kChanges);
    writer_->Put(NumericKey(feed_.generation_, number_, rows_++), row_.view());
    feed_.bytes_ += row_.size();
  }
  row_.Clear();
}

void FeedStage::Range::Close() {
  Flush();
  if (writer_ != nullptr) writer_->Close();
}

void FeedStage::Finish(UpdateRecord record, const Snapshot& snapshot, Head& head) {
  record.reset = reset_;
  const Buffer encoded = archive::Encode(record);
  head.feed_bytes += bytes_ + encoded.size();
  if (head.oldest_in_feed == 0) head.oldest_in_feed = generation_;

  TableWriter& writer = transaction_.NewWriter(Family::kChanges);
  for (; head.oldest_in_feed < generation_ &&
         (head.feed_bytes > limits_.bytes ||
          generation_ - head.oldest_in_feed >= limits_.generations);
       ++head.oldest_in_feed) {
    const std::string prefix = NumericKey(head.oldest_in_feed);
    Cursor rows = snapshot.Open(Family::kChanges);
    for (rows.Seek(prefix); rows.valid() && rows.key().starts_with(prefix); rows.Next()) {
      writer.Delete(rows.key());
      head.feed_bytes -= rows.value().size();
    }
  }
  // In one file with the deletions, it would make that overlap the generations between them.
  transaction_.NewWriter(Family::kChanges).Put(RecordKey(generation_), encoded.view());
}

std::optional<UpdateRecord> ReadUpdateRecord(const Snapshot& snapshot, uint64_t generation) {
  Buffer row;
  if (!snapshot.Get(Family::kChanges, RecordKey(generation), row)) return {};
  return archive::Decode<UpdateRecord>(row.view());
}

ChangeCursor::ChangeCursor(const Snapshot& snapshot, uint64_t generation, std::string_view bookmark)
    : rows_(snapshot.Open(Family::kChanges)), prefix_(NumericKey(generation)) {
  rows_.Seek(bookmark.empty() ? NumericKey(generation, 1U) : bookmark);
}

std::string ChangeCursor::Bookmark() const {
  return std::string(unread_.done() && HasAnotherRow() ? rows_.key() : std::string_view());
}

bool ChangeCursor::Next(Change& change) {
  if (unread_.done()) {
    if (!HasAnotherRow()) return false;
    row_.Clear();
    row_.Append(rows_.value());
    unread_ = ByteReader(row_.view());
    rows_.Next();
  }
  change.key = unread_.Sized();
  change.old_rows = unread_.Sized();
  change.new_rows = unread_.Sized();
  return true;
}

}  // namespace refold
