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

  // Takes padded keys, which are encoded or else are each one text part. If one is past the limit,
  // it stages none and returns false.
  bool Stage(std::span<const std::string_view> keys, bool encoded);

  size_t staged() const { return staged_count_; }
  std::string_view staged_key(size_t index) const { return View(staged_[index]); }
  void KeepStaged(size_t count) { staged_count_ = count; }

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
  template <bool kEncoded>
  bool StageAll(std::span<const std::string_view> keys);
  size_t PutLong(std::string_view key, bool encoded, size_t offset, size_t room_after);
  void FindShortKeys();
  uint64_t HashOf(Ref ref) const;
  uint32_t FindOrAdd(Ref ref, uint64_t hash);
  void Rehash(size_t slots);

  bool combine_ = true;
  Buffer bytes_;  // the keys, then the staged ones
  size_t resolved_bytes_ = 0;
  std::vector<Ref> keys_;
  std::vector<Ref> staged_;  // only grows
  size_t staged_count_ = 0;
  std::vector<uint64_t> hashes_;
  std::vector<uint32_t> ids_;
  std::vector<uint32_t> unresolved_;
  std::vector<uint64_t> slots_;
  Key escaped_;
};

}  // namespace refold
