#pragma once

#include "storage/page.h"

namespace refold {

// Between two entries of a padded page, with what the next may take from the last.
struct PagePosition {
  static PagePosition StartOf(std::string_view page) {
    PagePosition start{.unread = ByteReader(page), .subkey = page.substr(0, 0)};
    start.unread.Byte();
    return start;
  }

  bool done() const { return unread.done(); }

  ByteReader unread;
  size_t key_size = 0;
  std::string_view subkey;
};

// Reads entries as they are stored, with only the new end of each key. A local one stays in
// registers.
struct EntryReader : PagePosition {
  explicit EntryReader(const PagePosition& start) : PagePosition(start) {}

  const PagePosition& position() const { return *this; }

  [[gnu::always_inline]] void Read() {
    using namespace page_head;
    const uint8_t head = unread.Byte();
    column = head & kColumn;
    if (column == kColumn) [[unlikely]] {
      column = unread.Byte();
    }
    has_key = (head & kKey) != 0;
    shared = key_size;
    if (has_key) {
      shared = unread.Varint();
      if (shared > key_size) ThrowDamaged("a key shares more than there is");
      key_rest = unread.Sized();
      key_size = shared + key_rest.size();
    }
    if ((head & kSubkey) != 0) subkey = unread.Sized();
    count = (head & kCount) != 0 ? UnZigZag(unread.Varint()) : 1;
    payload = {unread.rest().data(), 0};
    if ((head & kPayload) == 0) return;
    const std::string_view bytes = unread.Sized();
    const size_t size_bytes = (head & kSizeInPayload) != 0 ? 1 : 0;
    payload = {bytes.data() - size_bytes, bytes.size() + size_bytes};
  }

  // If it `has_key`: writes that over the key before, or over a copy of its `shared` bytes. The
  // shared bytes came from this page, so reading before `key_rest` stays in it.
  [[gnu::always_inline]] void WriteKey(char* key, const char* before) const {
    const char* const from = key_rest.data() - shared;
    size_t at = shared & ~(sizeof(Block) - 1);
    const Block kept = FirstBytes(shared - at);
    StoreBlock(key + at, (LoadBlock(before + at) & kept) | (LoadBlock(from + at) & ~kept));
    for (at += sizeof(Block); at < key_size; at += sizeof(Block)) {
      StoreBlock(key + at, LoadBlock(from + at));
    }
  }

  bool has_key = false;
  uint8_t column = 0;
  size_t shared = 0;  // with the key before
  std::string_view key_rest;
  std::string_view payload;
  int64_t count = 0;
};

// Reads the entries of a padded page.
class PageCursor {
 public:
  void Open(std::string_view page) {
    const PagePosition start = PagePosition::StartOf(page);
    unread_ = start.unread;
    entry_ = {.subkey = start.subkey};
  }

  // The entry lasts until the next call, and its subkey and payload as long as the page.
  bool Next() {
    start_ = end();
    if (unread_.done()) return false;
    EntryReader reader(position());
    reader.Read();
    if (reader.has_key) {
      char* const key = key_.Reserve(reader.key_size);
      reader.WriteKey(key, key);
      entry_.key = {key, reader.key_size};
    }
    unread_ = reader.unread;
    has_key_ = reader.has_key;
    shared_ = reader.shared;
    entry_.subkey = reader.subkey;
    entry_.payload = reader.payload;
    entry_.count = reader.count;
    entry_.column = reader.column;
    return true;
  }

  // From an entry to the first whose key is not below the padded `key`; false if there is none. It
  // decodes none between. `common` becomes the number of bytes that the last of those shares with
  // `key`.
  bool SkipBelow(std::string_view key, size_t& common);

  // Where the entry is in the page, or the page's end.
  const char* start() const { return start_; }
  const char* end() const { return unread_.rest().data(); }
  const Entry& entry() const { return entry_; }
  // Whether it is the first entry of its key in this page.
  bool starts_key() const { return has_key_; }
  bool is_last() const { return unread_.done(); }
  // Unless it is the last.
  bool ends_key() const { return (*end() & page_head::kKey) != 0; }
  // How many bytes its key has in common with the entry before.
  size_t shared() const { return shared_; }

 private:
  PagePosition position() const { return {unread_, entry_.key.size(), entry_.subkey}; }

  ByteReader unread_;
  const char* start_ = nullptr;
  Buffer key_;  // only its room is used
  Entry entry_;
  size_t shared_ = 0;
  bool has_key_ = false;
};

// Tells when entries reach a bound. Shown every one in turn, it rarely has to compare.
class BoundCheck {
 public:
  explicit BoundCheck(std::string_view padded_bound) : bound_(padded_bound) {}

  // `shared` bytes of its key are those of the entry before.
  [[gnu::always_inline]] bool IsBelow(const Entry& entry, size_t shared) {
    if (shared > matched_) return true;
    matched_ = CommonPrefix(entry.key, bound_);
    if (matched_ == entry.key.size()) return TailIsBelow(entry, bound_);
    return CompareAfter(entry.key, bound_, matched_) < 0;
  }
  bool IsBelow(const PageCursor& cursor) { return IsBelow(cursor.entry(), cursor.shared()); }

 private:
  std::string_view bound_;
  size_t matched_ = SIZE_MAX;
};

}  // namespace refold
