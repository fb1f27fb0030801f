#pragma once

#include <cstdint>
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

}  // namespace refold
