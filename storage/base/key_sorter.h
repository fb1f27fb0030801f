#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace refold {

// A stable sort of byte strings: a vectorized sort of words that hold a few bytes of each key and
// its index, repeated on the next bytes wherever keys tie.
class KeySorter {
 public:
  struct Place {
    uint32_t index : 31;
    uint32_t repeats : 1;  // the key equals the one before it
  };

  // Keys are padded, and none is another followed by a zero byte. The result lasts until the next
  // call.
  std::span<const Place> Sort(std::span<const std::string_view> keys);

 private:
  struct Tie {
    uint32_t begin;
    uint32_t end;
    size_t equal_bytes;
  };

  void Resolve(std::span<const std::string_view> keys, Tie tie);
  void NoteTies(Tie sorted, uint64_t index_mask);

  std::vector<uint64_t> words_;
  std::vector<Place> order_;
  std::vector<Tie> ties_;
};

// Where the keys end that equal the one at `start`.
inline size_t EndOfEqual(std::span<const KeySorter::Place> places, size_t start) {
  for (++start; start < places.size() && places[start].repeats != 0;) ++start;
  return start;
}

}  // namespace refold
