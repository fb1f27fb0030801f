#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "refold/buffer.h"
#include "storage/base/bytes.h"

namespace refold {

// The unit of runs and of the shuffle. Its views are padded.
//
//   kind    subkey             count                    payload
//   total   none               values                   their sum, encoded
//   bag     the value          its occurrences          none
//   list    segment, chunk     the segment's placements packed values
//
// Entries sort by their position: key | 00 | column | subkey.
struct Entry {
  std::string_view key;
  std::string_view subkey;
  std::string_view payload;
  int64_t count = 1;
  uint8_t column = 0;

  bool is_total() const { return subkey.empty(); }
  bool is_list() const { return !subkey.empty() && !payload.empty(); }
};

inline constexpr size_t kMaxColumns = 256;

// Above every position.
inline constexpr std::string_view kEndBound = "\xFF";

// Orders two entries of one key.
inline int CompareWithinKey(const Entry& a, const Entry& b) {
  return a.column != b.column ? a.column - b.column : ComparePadded(a.subkey, b.subkey);
}

// Whether the entry's position is below `bound`, which starts with the entry's key.
bool TailIsBelow(const Entry& entry, std::string_view bound);

// A list's subkey. Chunk 0 takes no space.
void AppendListSubkey(Buffer& out, uint64_t segment, uint64_t chunk);
uint64_t SegmentOfSubkey(std::string_view subkey);

// A page is a byte whose lowest bit says whether it ends between two keys, then entries in order:
//
//   head     bits 0-2: the column, or 7 and a byte for it; bits 4-7: which of these follow
//   key      bytes shared with the key before, then the rest, sized   (else the same key)
//   subkey   sized                                                    (else the same subkey)
//   count    zigzag varint                                            (else 1)
//   payload  sized                                                    (else none)
//            With bit 3, its size is part of it, as in a list of one value.
//
// A page is known by its bound: bytes above its positions and not above those of the next page.
// So it keeps its name as entries come and go.
namespace page_head {
inline constexpr uint8_t kColumn = 0x07;
inline constexpr uint8_t kSizeInPayload = 0x08;
inline constexpr uint8_t kKey = 0x10;
inline constexpr uint8_t kSubkey = 0x20;
inline constexpr uint8_t kCount = 0x40;
inline constexpr uint8_t kPayload = 0x80;
}  // namespace page_head

inline bool PageEndsKey(std::string_view page) { return (ByteReader(page).Byte() & 1) != 0; }

struct PageInfo {
  std::string bound;
  bool ends_key = true;
  uint64_t decoded_bytes = 0;  // the memory that merging it takes

  static void Fields(auto& self, auto&& visit) {
    visit(self.bound, self.ends_key, self.decoded_bytes);
  }
};

// Packs entries, given in order, into pages. It splits a key only if that is much larger than one.
class PageBuilder {
 public:
  using Sink = std::function<void(const PageInfo& info, std::string_view page)>;

  static constexpr size_t kNeverSplit = size_t{1} << 48;

  PageBuilder(size_t page_bytes, Sink sink);

  void set_page_bytes(size_t bytes) { page_bytes_ = bytes; }
  bool empty() const { return entries_ == 0; }
  // Of the unfinished page.
  size_t bytes() const { return page_.size(); }
  void Add(const Entry& entry);
  // For a builder that never splits: entries as they are encoded in another page, where they follow
  // the one that was added last. `key_start` is some of the start of their last key.
  void AddEncoded(std::string_view entries, std::string_view key_start);
  // Ends the last page, if there is one, at `bound`. The builder can then be used again.
  void Finish(std::string_view bound = kEndBound, bool ends_key = true);

 private:
  // False if the entry should join this page after all.
  bool EndPageBefore(const Entry& entry, size_t common);

  size_t page_bytes_;
  Sink sink_;
  Buffer page_;
  Buffer key_;
  size_t subkey_offset_ = 0;  // in page_
  size_t subkey_size_ = 0;
  uint8_t column_ = 0;
  size_t key_bytes_ = 0;
  size_t entries_ = 0;
  PageInfo info_;
};

// Reads the entries of a padded page.
class PageCursor {
 public:
  void Open(std::string_view page) {
    reader_ = ByteReader(page);
    reader_.Byte();
    entry_ = {.subkey = page.substr(0, 0)};
  }

  // The entry lasts until the next call, and its subkey and payload as long as the page.
  bool Next() {
    using namespace page_head;
    start_ = reader_.rest().data();
    if (reader_.done()) return false;
    const uint8_t head = reader_.Byte();
    entry_.column = (head & kColumn) == kColumn ? reader_.Byte() : head & kColumn;
    has_key_ = (head & kKey) != 0;
    shared_ = entry_.key.size();
    if (has_key_) {
      shared_ = reader_.Varint();
      if (shared_ > entry_.key.size()) ThrowDamaged("a key shares more than there is");
      ReplaceKeyFrom(shared_, reader_.Sized());
    }
    if ((head & kSubkey) != 0) entry_.subkey = reader_.Sized();
    entry_.count = (head & kCount) != 0 ? UnZigZag(reader_.Varint()) : 1;
    const std::string_view payload = reader_.Bytes((head & kPayload) != 0 ? reader_.Varint() : 0);
    const size_t size_bytes = (head & kSizeInPayload) != 0 ? 1 : 0;
    entry_.payload = {payload.data() - size_bytes, payload.size() + size_bytes};
    return true;
  }

  // From an entry to the first whose key is not below the padded `key`; false if there is none. It
  // decodes none between. `common` becomes the number of bytes that the last of those shares with
  // `key`.
  bool SkipBelow(std::string_view key, size_t& common);

  // Where the entry is in the page, or the page's end.
  const char* start() const { return start_; }
  const char* end() const { return reader_.rest().data(); }
  const Entry& entry() const { return entry_; }
  // Whether it is the first entry of its key in this page.
  bool starts_key() const { return has_key_; }
  // How many bytes its key has in common with the entry before.
  size_t shared() const { return shared_; }

 private:
  // Block by block. The shared bytes came from this page, so reading before `rest` stays in it.
  void ReplaceKeyFrom(size_t shared, std::string_view rest) {
    const size_t size = shared + rest.size();
    char* const key = key_.Reserve(size);
    const char* const from = rest.data() - shared;
    size_t at = shared & ~(sizeof(Block) - 1);
    const Block kept = FirstBytes(shared - at);
    StoreBlock(key + at, (LoadBlock(key + at) & kept) | (LoadBlock(from + at) & ~kept));
    for (at += sizeof(Block); at < size; at += sizeof(Block)) {
      StoreBlock(key + at, LoadBlock(from + at));
    }
    entry_.key = {key, size};
  }

  ByteReader reader_;
  const char* start_ = nullptr;
  Buffer key_;  // only its room is used
  Entry entry_;
  size_t shared_ = 0;
  bool has_key_ = false;
};

// Tells when a cursor reaches a bound. Shown every entry in turn, it rarely has to compare.
class BoundCheck {
 public:
  explicit BoundCheck(std::string_view padded_bound) : bound_(padded_bound) {}

  bool IsBelow(const PageCursor& cursor) {
    if (cursor.shared() > matched_) return true;
    const std::string_view key = cursor.entry().key;
    matched_ = CommonPrefix(key, bound_);
    if (matched_ == key.size()) return TailIsBelow(cursor.entry(), bound_);
    return CompareAfter(key, bound_, matched_) < 0;
  }

 private:
  std::string_view bound_;
  size_t matched_ = SIZE_MAX;
};

}  // namespace refold
