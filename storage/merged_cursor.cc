#include "storage/merged_cursor.h"

#include <deque>

#include "refold/error.h"
#include "storage/base/least_first.h"
#include "storage/database_internals.h"
#include "storage/page_builder.h"
#include "storage/page_cursor.h"

namespace refold {
namespace {

constexpr size_t kPageBytes = 2048;

// As much of an iterator as a Cursor uses. The shards' own cursors throw any read error.
class ForwardIterator : public rocksdb::Iterator {
 public:
  void SeekToFirst() final { Seek(""); }
  void SeekToLast() final { REFOLD_CHECK(false); }
  void SeekForPrev(const rocksdb::Slice& /*target*/) final { REFOLD_CHECK(false); }
  void Prev() final { REFOLD_CHECK(false); }
  rocksdb::Status status() const final { return rocksdb::Status::OK(); }
};

class MergedRows final : public ForwardIterator {
 public:
  explicit MergedRows(std::vector<Cursor> shards) : shards_(std::move(shards)) {}

  void Seek(const rocksdb::Slice& target) override {
    least_.Clear();
    for (Cursor& shard : shards_) {
      if (shard.Seek(target.ToStringView())) least_.Add(shard);
    }
  }
  void Next() override {
    least_.AdvanceFront([](Cursor& shard) { return shard.Next(); });
  }
  bool Valid() const override { return !least_.empty(); }
  rocksdb::Slice key() const override { return ToSlice(least_.front().key()); }
  rocksdb::Slice value() const override { return ToSlice(least_.front().value()); }

 private:
  std::vector<Cursor> shards_;
  LeastFirst<Cursor> least_;
};

// The entries of one shard's shuffle.
class ShardEntries {
 public:
  explicit ShardEntries(Cursor pages) : pages_(std::move(pages)) {}

  bool Seek(std::string_view from) {
    bool found = pages_.Seek(from) && OpenPage();
    while (found && key() < from) found = Next();
    return found;
  }
  bool Next() { return entries_.Next() || (pages_.Next() && OpenPage()); }
  const Entry& entry() const { return entries_.entry(); }
  std::string_view key() const { return entry().key; }

 private:
  bool OpenPage() {
    page_.Clear();
    page_.Append(pages_.value());
    entries_.Open(page_.view());
    return entries_.Next();
  }

  Cursor pages_;
  Buffer page_;
  PageCursor entries_;
};

class MergedPages final : public ForwardIterator {
 public:
  explicit MergedPages(std::vector<Cursor> shards)
      : builder_(kPageBytes, [this](const PageInfo& info, std::string_view page) {
          bound_ = info.bound;
          page_ = page;
        }) {
    for (Cursor& shard : shards) shards_.emplace_back(std::move(shard));
  }

  void Seek(const rocksdb::Slice& target) override {
    builder_.Finish();
    least_.Clear();
    for (ShardEntries& shard : shards_) {
      if (shard.Seek(target.ToStringView())) least_.Add(shard);
    }
    Next();
  }

  void Next() override {
    for (page_.clear(); page_.empty() && !least_.empty();) {
      builder_.Add(least_.front().entry());
      least_.AdvanceFront([](ShardEntries& shard) { return shard.Next(); });
    }
    if (page_.empty()) builder_.Finish();
  }

  bool Valid() const override { return !page_.empty(); }
  rocksdb::Slice key() const override { return bound_; }
  rocksdb::Slice value() const override { return page_; }

 private:
  std::deque<ShardEntries> shards_;
  LeastFirst<ShardEntries> least_;
  std::string bound_;
  std::string page_;
  PageBuilder builder_;
};

}  // namespace

Cursor MergeRows(std::vector<Cursor> shards) { return Cursor(new MergedRows(std::move(shards))); }

Cursor MergePages(std::vector<Cursor> shards) { return Cursor(new MergedPages(std::move(shards))); }

}  // namespace refold
