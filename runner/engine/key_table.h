#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "refold/key.h"
#include "storage/base/bytes.h"

namespace refold {

// Numbers the keys of a run. They are staged and then looked up many at a time, so that their
// cache misses overlap.
class KeyTable {
 public:
  // Without `combine`, each staged key gets a new id: cheaper where few keys repeat.
  void Reset(bool combine, size_t expected_keys);

  // These two take padded text.
  void StageEncoded(std::string_view key) {
    EndKey(CopyPadded(bytes_.Reserve(key.size() + kBlock), key));
  }
  void StageText(std::string_view text) {
    if (HasByteBelow(text, 2)) [[unlikely]] {
      return StageEscaped(text);
    }
    if (text.size() + 2 < kBlock) {
      StoreBlock(bytes_.Reserve(kBlock),
                 Prepend(kTextTag, LoadBlock(text.data()) & FirstBytes(text.size())));
      return AddStaged(text.size() + 2);
    }
    char* const out = bytes_.Reserve(text.size() + 2 + kBlock);
    *out = kTextTag;
    char* const end = CopyPadded(out + 1, text);
    *end = 0;
    EndKey(end + 1);
  }

  size_t staged() const { return staged_.size(); }
  std::string_view staged_key(size_t index) const { return View(staged_[index]); }
  void KeepStaged(size_t count) { staged_.resize(count); }

  // The id of each staged key. They are no longer staged.
  std::span<const uint32_t> Resolve();

  bool combines() const { return combine_; }
  size_t size() const { return keys_.size(); }
  // Padded.
  std::string_view key(size_t id) const { return View(keys_[id]); }
  size_t memory_bytes() const {
    return bytes_.size() + (keys_.size() + slots_.size()) * sizeof(uint64_t);
  }

 private:
  // Keys are stored in whole blocks, ending in at least one zero, and compared block by block.
  static constexpr size_t kBlock = sizeof(Block);

  struct Ref {
    uint32_t offset;
    uint32_t size;
  };

  static size_t StoredSize(size_t size) { return (size / kBlock + 1) * kBlock; }
  std::string_view View(Ref ref) const { return {bytes_.data() + ref.offset, ref.size}; }
  void EndKey(char* end) {
    std::memset(end, 0, kBlock);
    AddStaged(static_cast<size_t>(end - bytes_.data()) - bytes_.size());
  }
  void AddStaged(size_t size) {
    const size_t offset = bytes_.size();
    staged_.emplace_back() = {static_cast<uint32_t>(offset), static_cast<uint32_t>(size)};
    bytes_.Truncate(offset + StoredSize(size));
  }
  void StageEscaped(std::string_view text);
  uint64_t HashOf(Ref ref) const;
  uint32_t FindOrAdd(Ref ref, uint64_t hash);
  void Rehash(size_t slots);

  bool combine_ = true;
  Buffer bytes_;  // the keys, then the staged ones
  size_t resolved_bytes_ = 0;
  std::vector<Ref> keys_;
  std::vector<Ref> staged_;
  std::vector<uint64_t> hashes_;
  std::vector<uint32_t> ids_;
  std::vector<uint64_t> slots_;
  Key escaped_;
};

}  // namespace refold
