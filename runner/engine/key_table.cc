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
  staged_.clear();
  slots_.assign(combine ? std::bit_ceil(std::max(kLeastSlots, 2 * expected_keys)) : 0, 0);
}

void KeyTable::StageEscaped(std::string_view text) {
  StageEncoded(escaped_.Clear().AddText(text).encoded());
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

std::span<const uint32_t> KeyTable::Resolve() {
  const size_t count = staged_.size();
  ids_.resize(count);
  if (!combine_) {
    std::iota(ids_.begin(), ids_.end(), static_cast<uint32_t>(keys_.size()));
    keys_.insert(keys_.end(), staged_.begin(), staged_.end());
    staged_.clear();
    return ids_;
  }
  if (2 * (keys_.size() + count) > slots_.size()) Rehash(std::bit_ceil(3 * (keys_.size() + count)));
  hashes_.resize(count);
  const size_t mask = slots_.size() - 1;
  for (size_t i = 0; i < count; ++i) {
    hashes_[i] = HashOf(staged_[i]);
    __builtin_prefetch(&slots_[hashes_[i] & mask]);
  }
  for (const uint64_t hash : hashes_) {
    __builtin_prefetch(bytes_.data() + BlockOf(slots_[hash & mask]) * kBlock);
  }
  for (size_t i = 0; i < count; ++i) ids_[i] = FindOrAdd(staged_[i], hashes_[i]);
  staged_.clear();
  bytes_.Truncate(resolved_bytes_);
  return ids_;
}

}  // namespace refold
