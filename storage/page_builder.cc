#include "storage/page_builder.h"

#include "storage/base/append.h"

namespace refold {
namespace {

// What the merger keeps per entry, beside its bytes.
constexpr size_t kDecodedEntryBytes = 96;
// Keys that share long prefixes take little room in a page, and much once decoded.
constexpr size_t kKeyBytesPerPageByte = 16;
constexpr size_t kMostFramingBytes = 2 + 5 * kMaxVarintBytes;
// Bounds are held in memory, so between keys that are long and alike a page goes on for longer.
constexpr size_t kShortBoundBytes = 256;
constexpr size_t kKeysPerLongBound = 64;
constexpr size_t kPageBytesPerLongBoundByte = 4;

}  // namespace

PageBuilder::PageBuilder(size_t page_bytes, Sink sink)
    : page_bytes_(page_bytes), sink_(std::move(sink)) {
  tail_.end = page_.Reserve(1) + 1;
  Reserve(0);
}

void PageBuilder::set_page_bytes(size_t bytes) {
  page_bytes_ = bytes;
  tail_.full = tail_.end;
}

void PageBuilder::Add(const Entry& entry) {
  AddAll([&](Appender& out) { out.Add(entry); });
}

void PageBuilder::Add(std::span<const Entry* const> entries) {
  AddAll([&](Appender& out) {
    for (const Entry* entry : entries) out.Add(*entry);
  });
}

void PageBuilder::KeepKey(std::string_view key) {
  key_.Clear();
  if (!key.empty()) AppendPadded(key_, key);
  tail_.key = key_.view();
}

void PageBuilder::AddEncoded(std::string_view entries, std::string_view key_start) {
  if (entries.empty()) return;
  Reserve(entries.size());
  tail_.end = std::ranges::copy(entries, tail_.end).out;
  KeepKey(key_start);
  // Unknown, so the next entry spells out its own.
  tail_.subkey_size = SIZE_MAX;
}

void PageBuilder::Reserve(size_t bytes) {
  constexpr size_t kSlack = kShortEntryBytes + kMostFramingBytes;
  const size_t size = this->bytes();
  const ptrdiff_t subkey_offset = tail_.subkey != nullptr ? tail_.subkey - page_.data() : 0;
  char* const start = page_.Reserve(size + bytes + kSlack);
  tail_.end = start + size;
  tail_.subkey = start + subkey_offset;
  tail_.full = start + std::min(page_bytes_, page_.capacity() - kSlack);
}

void PageBuilder::MakeRoomFor(const Entry& entry) {
  if (!empty() &&
      (bytes() >= page_bytes_ || tail_.key_bytes >= page_bytes_ * kKeyBytesPerPageByte)) {
    EndPageIfDue(entry);
  }
  Reserve(entry.key.size() + entry.subkey.size() + entry.payload.size());
}

void PageBuilder::EndPageIfDue(const Entry& next) {
  const auto is_worth = [&](size_t bound_bytes) {
    return bound_bytes <= kShortBoundBytes || bytes() >= kPageBytesPerLongBoundByte * bound_bytes ||
           tail_.key_bytes >= kKeysPerLongBound * bound_bytes;
  };
  if (const size_t common = CommonPrefix(tail_.key, next.key); common < next.key.size()) {
    if (is_worth(common + 1)) Finish(next.key.substr(0, common + 1), true);
    return;
  }
  if (bytes() < 2 * page_bytes_) return;
  const std::string_view last_subkey(tail_.subkey, tail_.subkey_size);
  const std::string_view subkey_start = next.subkey.substr(
      0, next.column == tail_.column ? CommonPrefix(last_subkey, next.subkey) + 1 : 0);
  if (!is_worth(next.key.size() + subkey_start.size())) return;
  std::string bound(next.key);
  bound += '\0';
  bound += static_cast<char>(next.column);
  bound += subkey_start;
  Finish(bound, false);
}

void PageBuilder::Finish(std::string_view bound, bool ends_key) {
  if (empty()) return;
  info_.bound = bound;
  info_.ends_key = ends_key;
  info_.decoded_bytes = bytes() + tail_.key_bytes + tail_.entries * kDecodedEntryBytes;
  page_.data()[0] = ends_key ? 1 : 0;
  sink_(info_, {page_.data(), bytes()});
  tail_ = {.end = page_.data() + 1};
  Reserve(0);
}

}  // namespace refold
