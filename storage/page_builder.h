#pragma once

#include <functional>
#include <span>

#include "storage/page.h"

namespace refold {

// Packs entries, given in order, into pages. It splits a key only if that is much larger than one.
class PageBuilder {
 public:
  using Sink = std::function<void(const PageInfo& info, std::string_view page)>;
  class Appender;

  static constexpr size_t kNeverSplit = size_t{1} << 48;

  PageBuilder(size_t page_bytes, Sink sink);

  void set_page_bytes(size_t bytes);
  bool empty() const { return tail_.entries == 0; }
  // Of the unfinished page.
  size_t bytes() const { return static_cast<size_t>(tail_.end - page_.data()); }

  void Add(const Entry& entry);
  void Add(std::span<const Entry* const> entries);
  // Faster for many: `fill` gets an Appender. The keys that it adds must last until it returns.
  template <typename Fill>
  void AddAll(const Fill& fill);
  // For a builder that never splits: entries as they are encoded in another page, where they follow
  // the one that was added last. `key_start` is some of the start of their last key.
  void AddEncoded(std::string_view entries, std::string_view key_start);
  // Ends the last page, if there is one, at `bound`. The builder can then be used again.
  void Finish(std::string_view bound = kEndBound, bool ends_key = true);

 private:
  // Up to this size, an entry fits wherever the page is not yet full.
  static constexpr size_t kShortEntryBytes = 128;

  // All that changes with each entry. An Appender has a copy, which can stay in registers.
  struct Tail {
    char* end = nullptr;
    const char* full = nullptr;  // where the page or its room ends
    std::string_view key;
    const char* subkey = nullptr;  // in the page
    size_t subkey_size = 0;
    uint64_t subkey_start = 0;  // as a word, since reading the page would wait for its writes
    size_t key_bytes = 0;
    size_t entries = 0;
    uint8_t column = 0;
  };

  void KeepKey(std::string_view key);
  void MakeRoomFor(const Entry& entry);
  void Reserve(size_t bytes);
  void EndPageIfDue(const Entry& next);

  size_t page_bytes_;
  Sink sink_;
  Buffer page_;  // only its room is used
  Buffer key_;
  Tail tail_;
  PageInfo info_;
};

class PageBuilder::Appender {
 public:
  [[gnu::always_inline]] void Add(const Entry& entry) {
    using namespace page_head;
    if (tail_.end >= tail_.full || entry.key.size() + entry.subkey.size() + entry.payload.size() >
                                       kShortEntryBytes) [[unlikely]] {
      builder_.tail_ = tail_;
      builder_.MakeRoomFor(Entry(entry));
      tail_ = builder_.tail_;
    }
    char* const head = tail_.end;
    char* out = head + 1;
    uint8_t flags = entry.column;
    if (entry.column >= kColumn) [[unlikely]] {
      flags = kColumn;
      *out++ = static_cast<char>(entry.column);
    }
    if (const size_t common = CommonPrefix(tail_.key, entry.key); common < entry.key.size()) {
      flags |= kKey;
      out =
          PutSized(PutVarint(out, common), {entry.key.data() + common, entry.key.size() - common});
      tail_.key = entry.key;
      tail_.key_bytes += entry.key.size();
    }
    if (!entry.subkey.empty() || tail_.subkey_size != 0) out = PutSubkey(out, entry.subkey, flags);
    // No branch: whether a count is 1 is hard to predict.
    char* const after_count = PutVarint(out, ZigZag(entry.count));
    flags |= entry.count != 1 ? kCount : 0;
    out = entry.count != 1 ? after_count : out;
    if (!entry.payload.empty()) {
      const bool has_size =
          static_cast<signed char>(entry.payload[0]) + 1 == std::ssize(entry.payload);
      flags |= kPayload | (has_size ? kSizeInPayload : 0);
      char* const after_size = PutVarint(out, entry.payload.size());
      out = CopyPadded(has_size ? out : after_size, entry.payload);
    }
    *head = static_cast<char>(flags);
    tail_.end = out;
    tail_.column = entry.column;
    ++tail_.entries;
  }

 private:
  friend class PageBuilder;

  explicit Appender(PageBuilder& builder) : builder_(builder), tail_(builder.tail_) {}

  static char* PutSized(char* out, std::string_view padded) {
    out = PutVarint(out, padded.size());
    if (padded.size() > sizeof(Block)) return CopyPadded(out, padded);
    // Reading less far beyond it saves cache misses.
    StoreBlock(out, LoadBlock(padded.data()));
    return out + padded.size();
  }

  // Unless it is the same as the last.
  [[gnu::always_inline]] char* PutSubkey(char* out, std::string_view subkey, uint8_t& flags) {
    const size_t size = subkey.size();
    const uint64_t start = size == 0 ? 0 : FirstWord(subkey);
    if (size == tail_.subkey_size && start == tail_.subkey_start &&
        (size <= 8 || CommonPrefix({tail_.subkey, size}, subkey, 8) == size)) {
      return out;
    }
    flags |= page_head::kSubkey;
    out = size == 0 ? PutVarint(out, 0) : PutSized(out, subkey);
    tail_.subkey = out - size;
    tail_.subkey_size = size;
    tail_.subkey_start = start;
    return out;
  }

  PageBuilder& builder_;
  Tail tail_;
};

template <typename Fill>
void PageBuilder::AddAll(const Fill& fill) {
  Appender appender(*this);
  fill(appender);
  tail_ = appender.tail_;
  if (tail_.key.data() != key_.data()) KeepKey(tail_.key);
}

}  // namespace refold
