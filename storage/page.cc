#include "storage/page.h"

namespace refold {
namespace {

constexpr uint8_t kOneByteLimit = 248;
// What the merger keeps per entry, beside its bytes.
constexpr size_t kDecodedEntryBytes = 96;
// Keys that share long prefixes take little room in a page, and much once decoded.
constexpr size_t kKeyBytesPerPageByte = 16;

// Unlike a varint, it sorts as the number does.
void AppendOrdered(Buffer& out, uint64_t number) {
  if (number < kOneByteLimit) {
    out.Append(static_cast<char>(number));
    return;
  }
  const size_t length = (static_cast<size_t>(std::bit_width(number)) + 7) / 8;
  out.Append(static_cast<char>(kOneByteLimit - 1 + length));
  StoreBigEndian(out.Reserve(8), number << (64 - 8 * length));
  out.Truncate(out.size() + length);
}

char* PutSized(char* out, std::string_view padded) {
  return CopyPadded(PutVarint(out, padded.size()), padded);
}

}  // namespace

bool TailIsBelow(const Entry& entry, std::string_view bound) {
  bound.remove_prefix(entry.key.size());
  if (bound.empty()) return false;
  if (bound[0] != 0) return true;
  if (bound.size() == 1) return false;
  const auto column = static_cast<uint8_t>(bound[1]);
  return entry.column != column ? entry.column < column : entry.subkey < bound.substr(2);
}

void AppendListSubkey(Buffer& out, uint64_t segment, uint64_t chunk) {
  AppendOrdered(out, segment);
  if (chunk > 0) AppendOrdered(out, chunk);
}

uint64_t SegmentOfSubkey(std::string_view subkey) {
  ByteReader reader(subkey);
  const uint8_t first = reader.Byte();
  if (first < kOneByteLimit) return first;
  uint64_t segment = 0;
  for (int left = first - kOneByteLimit; left >= 0; --left) segment = segment << 8 | reader.Byte();
  return segment;
}

bool PageCursor::SkipBelow(std::string_view key, size_t& common) {
  using namespace page_head;
  common = CommonPrefix(entry_.key, key);
  if (CompareAfter(entry_.key, key, common) >= 0) return true;
  size_t matched = common;
  std::string_view subkey = entry_.subkey;
  ByteReader at = reader_;
  for (ByteReader reader = at; !reader.done(); at = reader) {
    const uint8_t head = reader.Byte();
    if ((head & kColumn) == kColumn) reader.Byte();
    if ((head & kKey) != 0) {
      const uint64_t shared = reader.Varint();
      const std::string_view rest = reader.Sized();
      // A key that shares more with the one before differs from ours where that one did.
      if (shared <= matched) {
        const std::string_view ours(key.data() + shared, key.size() - shared);
        const size_t more = CommonPrefix(rest, ours);
        if (CompareAfter(rest, ours, more) >= 0) break;
        matched = shared + more;
      }
    }
    if ((head & kSubkey) != 0) subkey = reader.Sized();
    if ((head & kCount) != 0) reader.Varint();
    if ((head & kPayload) != 0) reader.Sized();
  }
  // All that the next entry takes from the key before it is in ours too.
  CopyPadded(key_.Reserve(matched), key.substr(0, matched));
  entry_.key = {key_.data(), matched};
  entry_.subkey = subkey;
  reader_ = at;
  common = matched;
  return Next();
}

PageBuilder::PageBuilder(size_t page_bytes, Sink sink)
    : page_bytes_(page_bytes), sink_(std::move(sink)), page_(std::string_view("\1")) {}

void PageBuilder::Add(const Entry& entry) {
  using namespace page_head;
  size_t common = CommonPrefix(key_.view(), entry.key);
  if (page_.size() >= page_bytes_ || key_bytes_ >= page_bytes_ * kKeyBytesPerPageByte) {
    [[unlikely]] {
      if (entries_ > 0 && EndPageBefore(entry, common)) common = 0;
    }
  }
  char* const head = page_.Reserve(2 + 5 * kMaxVarintBytes + entry.key.size() - common +
                                   entry.subkey.size() + entry.payload.size());
  char* out = head + 1;
  uint8_t flags = std::min(entry.column, kColumn);
  if (entry.column >= kColumn) [[unlikely]] {
    *out++ = static_cast<char>(entry.column);
  }
  if (common < entry.key.size()) {
    flags |= kKey;
    out = PutSized(PutVarint(out, common), {entry.key.data() + common, entry.key.size() - common});
    key_.Clear();
    key_.SetEnd(CopyPadded(key_.Reserve(entry.key.size()), entry.key));
    key_bytes_ += entry.key.size();
  }
  if (entry.subkey.size() != subkey_size_ ||
      CommonPrefix({page_.data() + subkey_offset_, subkey_size_}, entry.subkey) != subkey_size_) {
    flags |= kSubkey;
    subkey_size_ = entry.subkey.size();
    out = subkey_size_ == 0 ? PutVarint(out, 0) : PutSized(out, entry.subkey);
    subkey_offset_ = static_cast<size_t>(out - page_.data()) - subkey_size_;
  }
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
  page_.SetEnd(out);
  column_ = entry.column;
  ++entries_;
}

void PageBuilder::AddEncoded(std::string_view entries, std::string_view key_start) {
  if (entries.empty()) return;
  page_.Append(entries);
  key_.Clear();
  key_.SetEnd(CopyPadded(key_.Reserve(key_start.size()), key_start));
  // Unknown, so the next entry spells out its own.
  subkey_size_ = SIZE_MAX;
}

bool PageBuilder::EndPageBefore(const Entry& entry, size_t common) {
  if (common < entry.key.size()) {
    Finish(entry.key.substr(0, common + 1), true);
    return true;
  }
  if (page_.size() < 2 * page_bytes_) return false;
  std::string bound(entry.key);
  bound += '\0';
  bound += static_cast<char>(entry.column);
  if (entry.column == column_) {
    const std::string_view before(page_.data() + subkey_offset_, subkey_size_);
    bound += entry.subkey.substr(0, CommonPrefix(before, entry.subkey) + 1);
  }
  Finish(bound, false);
  return true;
}

void PageBuilder::Finish(std::string_view bound, bool ends_key) {
  if (entries_ == 0) return;
  info_.bound = bound;
  info_.ends_key = ends_key;
  info_.decoded_bytes = page_.size() + key_bytes_ + entries_ * kDecodedEntryBytes;
  page_.data()[0] = ends_key ? 1 : 0;
  sink_(info_, page_.view());
  page_.Truncate(1);
  key_.Clear();
  subkey_size_ = 0;
  key_bytes_ = 0;
  entries_ = 0;
}

}  // namespace refold
