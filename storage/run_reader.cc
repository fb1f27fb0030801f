#include "storage/run_reader.h"

#include <algorithm>

namespace refold {
namespace {

// Moves `reader` on by an entry, and keeps its key in the room of `key`.
Entry ReadInPlace(EntryReader& reader, Buffer& key) {
  reader.Read();
  char* const room = key.Reserve(reader.key_size);
  if (reader.has_key) reader.WriteKey(room, room);
  return {{room, reader.key_size}, reader.subkey, reader.payload, reader.count, reader.column};
}

// In whole blocks, so that reading it for the next key need not wait for later writes.
[[gnu::always_inline]] inline const char* CopyKey(const EntryReader& entry, const char* before,
                                                  Arena& arena) {
  const size_t room = (entry.key_size | (sizeof(Block) - 1)) + 1;
  char* const key = arena.Reserve(room);
  arena.SetEnd(key + room);
  const size_t copied = entry.has_key ? entry.shared : room;
  for (size_t at = 0; at + sizeof(Block) <= copied; at += sizeof(Block)) {
    StoreBlock(key + at, LoadBlock(before + at));
  }
  if (entry.has_key) entry.WriteKey(key, before);
  return key;
}

}  // namespace

void DecodedBatch::Clear() {
  entry_count = 0;
  slice_count = 0;
  bytes.Clear();
  std::ranges::move(used_pages, std::back_inserter(spare_pages));
  used_pages.clear();
}

void DecodedBatch::Grow() {
  capacity += capacity / 4 + 256;
  entries.resize(capacity);
  slice_keys.resize(capacity);
  slice_starts.resize(capacity + 1);
}

std::span<const std::string_view> DecodedBatch::Close() {
  if (slice_count > 0) slice_starts[slice_count] = static_cast<uint32_t>(entry_count);
  return {slice_keys.data(), slice_count};
}

std::string_view DecodedBatch::TakeSum() {
  encoded_sum.Clear();
  sum.Encode(encoded_sum);
  sum.Clear();
  return bytes.Copy(encoded_sum.view());
}

RunReader::RunReader(const Run& run, int64_t weight, std::string_view from, size_t swollen_bytes)
    : run_(&run),
      weight_(weight),
      swollen_bytes_(swollen_bytes),
      swollen_(std::ranges::any_of(
          run.pages(), [&](const PageInfo& page) { return page.decoded_bytes > swollen_bytes; })),
      next_page_(run.PageAt(from)) {
  if (!NextPage()) return;
  BoundCheck check(from);
  for (EntryReader next(position_); !next.done(); position_ = next.position()) {
    // The key that stays is one too far, but has all that the next shares with the one before.
    const Entry entry = ReadInPlace(next, key_);
    if (!check.IsBelow(entry, next.shared)) break;
  }
}

bool RunReader::NextPage() {
  if (next_page_ == run_->pages().size()) return false;
  position_ = PagePosition::StartOf(run_->ReadPage(next_page_++, page_));
  return true;
}

void RunReader::RetirePage(DecodedBatch& batch) {
  if (page_.empty()) return;
  batch.used_pages.emplace_back().swap(page_);
  if (batch.spare_pages.empty()) return;
  page_.swap(batch.spare_pages.back());
  batch.spare_pages.pop_back();
}

bool RunReader::LowerIfSwollen(Buffer& end) {
  if (!swollen_ || (position_.done() && !NextPage())) return false;
  std::string_view limit = run_->pages()[next_page_ - 1].bound;
  Buffer key;
  if (position_.key_size > 0)
    CopyPadded(key.Reserve(position_.key_size), {key_.data(), position_.key_size});
  size_t passed = 0;
  for (EntryReader ahead(position_); !ahead.done();) {
    const Entry entry = ReadInPlace(ahead, key);
    if (ahead.has_key && passed > swollen_bytes_) {
      limit = entry.key;
      break;
    }
    if (ahead.has_key || passed == 0) passed += entry.key.size();
  }
  if (limit >= end.view()) return false;
  end = Buffer(limit);
  return true;
}

template <bool kWeighted>
bool RunReader::DecodePageBelow(std::string_view end, DecodedBatch& batch) {
  BoundCheck check(end);
  PagePosition position = position_;
  const char* key = key_.Reserve(position.key_size);
  const char* slice_key = nullptr;
  size_t count = batch.entry_count;
  size_t slices = batch.slice_count;
  for (EntryReader next(position); !next.done(); position = next.position()) {
    next.Read();
    if (count == batch.capacity) [[unlikely]] {
      batch.Grow();
    }
    Entry& entry = batch.entries[count];
    entry = {{key, next.key_size}, next.subkey, next.payload, next.count, next.column};
    const char* const next_key =
        next.has_key || slice_key == nullptr ? CopyKey(next, key, batch.bytes) : key;
    entry.key = {next_key, next.key_size};
    if (!check.IsBelow(entry, next.shared)) break;
    key = next_key;
    if (kWeighted && !Weigh(entry, batch)) continue;
    if (key != slice_key) {
      slice_key = key;
      batch.slice_keys[slices] = {key, next.key_size};
      batch.slice_starts[slices++] = static_cast<uint32_t>(count);
    }
    ++count;
  }
  batch.entry_count = count;
  batch.slice_count = slices;
  position_ = position;
  if (key != key_.data()) CopyPadded(key_.Reserve(position.key_size), {key, position.key_size});
  return position.done();
}

void RunReader::DecodeBelow(std::string_view padded_end, DecodedBatch& batch) {
  const auto decode =
      weight_ == 1 ? &RunReader::DecodePageBelow<false> : &RunReader::DecodePageBelow<true>;
  while ((this->*decode)(padded_end, batch) && next_page_ < run_->pages().size()) {
    RetirePage(batch);
    NextPage();
  }
}

// False if nothing is left of it.
bool RunReader::Weigh(Entry& entry, DecodedBatch& batch) const {
  entry.count *= weight_;
  if (entry.is_total() && !entry.payload.empty()) {
    batch.sum.AddEncoded(entry.payload, weight_);
    entry.payload = batch.TakeSum();
  }
  return weight_ != 0 || entry.is_list();
}

}  // namespace refold
