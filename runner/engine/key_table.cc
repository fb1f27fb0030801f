#include "runner/engine/key_table.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <numeric>

namespace refold {
namespace {

// A slot is 0, or: 12 bits of the hash, the lowest set | the key's block (26) | its id (26).
constexpr int kFieldBits = 26;
constexpr uint64_t kFieldMask = (uint64_t{1} << kFieldBits) - 1;
constexpr size_t kLeastSlots = 256;

uint64_t TagOf(uint64_t hash) { return hash >> (2 * kFieldBits) | 1; }
uint64_t BlockOf(uint64_t slot) { return slot >> kFieldBits & kFieldMask; }
uint64_t MakeSlot(uint64_t hash, uint64_t block, uint64_t id) {
  return (TagOf(hash) << kFieldBits | block) << kFieldBits | id;
}

}  // namespace

void KeyTable::Reset(bool combine, size_t expected_keys) {
  combine_ = combine;
  bytes_.Clear();
  resolved_bytes_ = 0;
  keys_.clear();
  staged_count_ = 0;
  slots_.assign(combine ? std::bit_ceil(std::max(kLeastSlots, 2 * expected_keys)) : 0, 0);
}

// Returns its encoded size.
inline size_t KeyTable::PutLong(std::string_view key, bool encoded, size_t offset,
                                size_t room_after) {
  if (!encoded && HasByteBelow(key, 2)) [[unlikely]] {
    key = escaped_.Clear().AddText(key).encoded();
    encoded = true;
  }
  char* const out = bytes_.Reserve(offset - bytes_.size() + key.size() + 2 + kBlock + room_after) +
                    (offset - bytes_.size());
  *out = kTextTag;
  char* const end = CopyPadded(encoded ? out : out + 1, key);
  std::memset(end, 0, 2 * kBlock);
  return key.size() + (encoded ? 0 : kTextFramingBytes);
}

template <bool kEncoded>
bool KeyTable::StageAll(std::span<const std::string_view> keys) {
  constexpr size_t kFraming = kEncoded ? 0 : kTextFramingBytes;
  if (staged_.size() < staged_count_ + keys.size()) staged_.resize(staged_count_ + keys.size());
  Ref* ref = staged_.data() + staged_count_;
  bytes_.Reserve(keys.size() * kBlock);
  char* bytes = bytes_.data();
  size_t offset = bytes_.size();
  for (const std::string_view key : keys) {
    size_t size = key.size() + kFraming;
    bool is_short = size < kBlock;
    if (is_short) [[likely]] {
      const Block mask = FirstBytes(key.size());
      const Block block = LoadBlock(key.data()) & mask;
      is_short = kEncoded || !AnySet(BytesBelow(block, 2) & mask);
      StoreBlock(bytes + offset, kEncoded ? block : Prepend(kTextTag, block));
    }
    if (!is_short) {
      if (size > kMaxKeyBytes + kTextFramingBytes) return false;
      size = PutLong(key, kEncoded, offset, keys.size() * kBlock);
      bytes = bytes_.data();
    }
    *ref++ = {static_cast<uint32_t>(offset), static_cast<uint32_t>(size)};
    offset += StoredSize(size);
  }
  bytes_.Truncate(offset);
  staged_count_ += keys.size();
  return true;
}

bool KeyTable::Stage(std::span<const std::string_view> keys, bool encoded) {
  return encoded ? StageAll<true>(keys) : StageAll<false>(keys);
}

inline uint64_t KeyTable::HashOf(Ref ref) const {
  const char* const key = bytes_.data() + ref.offset;
  // A constant length takes no branch.
  return ref.size < kBlock ? XXH3_64bits(key, kBlock) : XXH3_64bits(key, ref.size);
}

inline uint32_t KeyTable::FindOrAdd(Ref ref, uint64_t hash) {
  char* const bytes = bytes_.data();
  const char* const key = bytes + ref.offset;
  const size_t mask = slots_.size() - 1;
  size_t index = hash & mask;
  for (uint64_t slot = slots_[index]; slot != 0; slot = slots_[index = (index + 1) & mask]) {
    if (slot >> (2 * kFieldBits) != TagOf(hash)) continue;
    const char* const other = bytes + BlockOf(slot) * kBlock;
    for (size_t at = 0; std::memcmp(key + at, other + at, kBlock) == 0;) {
      at += kBlock;
      if (at > ref.size) return static_cast<uint32_t>(slot & kFieldMask);
    }
  }
  const auto id = static_cast<uint32_t>(keys_.size());
  slots_[index] = MakeSlot(hash, resolved_bytes_ / kBlock, id);
  keys_.emplace_back() = {static_cast<uint32_t>(resolved_bytes_), ref.size};
  for (size_t at = 0; at <= ref.size; at += kBlock, resolved_bytes_ += kBlock) {
    std::memmove(bytes + resolved_bytes_, key + at, kBlock);
  }
  return id;
}

void KeyTable::Rehash(size_t slots) {
  slots_.assign(slots, 0);
  for (size_t id = 0; id < keys_.size(); ++id) {
    const uint64_t hash = HashOf(keys_[id]);
    size_t index = hash & (slots - 1);
    while (slots_[index] != 0) index = (index + 1) & (slots - 1);
    slots_[index] = MakeSlot(hash, keys_[id].offset / kBlock, id);
  }
}

// Finds, without a branch that could be mispredicted, the keys of one block that stand in their
// first slot. The others are left in `unresolved_`.
void KeyTable::FindShortKeys() {
  const char* const bytes = bytes_.data();
  const uint64_t* const slots = slots_.data();
  const size_t mask = slots_.size() - 1;
  for (const uint64_t hash : hashes_)
    __builtin_prefetch(bytes + BlockOf(slots[hash & mask]) * kBlock);
  unresolved_.resize(staged_count_);
  uint32_t* unresolved = unresolved_.data();
  for (uint32_t i = 0; i < hashes_.size(); ++i) {
    const uint64_t slot = slots[hashes_[i] & mask];
    const Ref ref = staged_[i];
    const bool differs =
        AnySet(LoadBlock(bytes + ref.offset) ^ LoadBlock(bytes + BlockOf(slot) * kBlock));
    ids_[i] = static_cast<uint32_t>(slot & kFieldMask);
    *unresolved = i;
    unresolved += static_cast<int>(differs) | static_cast<int>(ref.size >= kBlock) |
                  static_cast<int>(slot == 0);
  }
  unresolved_.resize(static_cast<size_t>(unresolved - unresolved_.data()));
}

std::span<const uint32_t> KeyTable::Resolve() {
  const std::span<const Ref> staged(staged_.data(), staged_count_);
  ids_.resize(staged.size());
  if (combine_) {
    const size_t most_keys = keys_.size() + staged.size();
    if (2 * most_keys > slots_.size()) Rehash(std::bit_ceil(3 * most_keys));
    hashes_.resize(staged.size());
    const size_t mask = slots_.size() - 1;
    for (size_t i = 0; i < staged.size(); ++i) {
      hashes_[i] = HashOf(staged[i]);
      __builtin_prefetch(&slots_[hashes_[i] & mask]);
    }
    FindShortKeys();
    for (const uint32_t i : unresolved_) ids_[i] = FindOrAdd(staged[i], hashes_[i]);
    bytes_.Truncate(resolved_bytes_);
  } else {
    std::iota(ids_.begin(), ids_.end(), static_cast<uint32_t>(keys_.size()));
    keys_.insert(keys_.end(), staged.begin(), staged.end());
  }
  staged_count_ = 0;
  return ids_;
}

}  // namespace refold
