#include "storage/base/key_sorter.h"

#include "storage/base/bytes.h"
#include "storage/base/vectors.h"

namespace refold {
namespace {

using Place = KeySorter::Place;

// Digits differ only in their low four bits, so a word holds this many beside an index.
constexpr size_t kDigitsPerWord = 12;

// With zeros past the key's end.
Block BlockAt(std::string_view key, size_t offset) {
  return LoadBlock(key.data() + offset) & FirstBytes(std::min(key.size() - offset, sizeof(Block)));
}

// Where some keys differ, within a block that starts near the first such byte.
struct Difference {
  size_t begin = 0;
  size_t end = 0;  // past the last one; equal keys have none
  bool only_low_nibbles = false;
};

Difference FindDifference(std::span<const std::string_view> keys, std::span<const Place> places,
                          size_t offset) {
  const std::string_view first = keys[places[0].index];
  while (offset <= first.size()) {
    const Block expected = BlockAt(first, offset);
    Block differing{};
    size_t longest = first.size();
    for (const Place place : places.subspan(1)) {
      const std::string_view key = keys[place.index];
      differing |= BlockAt(key, offset) ^ expected;
      longest = std::max(longest, key.size());
    }
    const uint64_t low = HalfOf(differing, 0);
    const uint64_t high = HalfOf(differing, 1);
    const size_t block_end = offset + sizeof(Block);
    const auto equal_bits = low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(high);
    offset += static_cast<size_t>(equal_bits) / 8;
    if (offset == block_end || (longest > block_end && offset + kDigitsPerWord > block_end))
      continue;
    const auto last_equal_bits = high != 0 ? std::countl_zero(high) : 64 + std::countl_zero(low);
    return {offset,
            longest > block_end ? longest : block_end - static_cast<size_t>(last_equal_bits) / 8,
            !AnySet(differing & 0xF0)};
  }
  return {};
}

// Most ties are of two.
void OrderPair(std::span<const std::string_view> keys, std::span<Place> pair, size_t equal_bytes) {
  const std::string_view a = keys[pair[0].index];
  const std::string_view b = keys[pair[1].index];
  const int order = CompareAfter(a, b, CommonPrefix(a, b, equal_bytes));
  const uint32_t swap = order > 0 ? pair[0].index ^ pair[1].index : 0;
  pair[0] = {pair[0].index ^ swap, 0};
  pair[1] = {pair[1].index ^ swap, order == 0 ? 1U : 0U};
}

}  // namespace

std::span<const KeySorter::Place> KeySorter::Sort(std::span<const std::string_view> keys) {
  const auto count = static_cast<uint32_t>(keys.size());
  if (order_.size() < count) {
    order_.resize(count);
    words_.resize(count);
  }
  for (uint32_t i = 0; i < count; ++i) order_[i] = {i, 0};
  if (count > 1) ties_.push_back({0, count, 0});
  while (!ties_.empty()) {
    const Tie tie = ties_.back();
    ties_.pop_back();
    // Tied keys lie anywhere in memory.
    const auto ahead = [&](size_t distance, uint32_t member) -> const std::string_view& {
      const Tie& later = ties_[ties_.size() - distance];
      return keys[order_[std::min(later.begin + member, later.end - 1)].index];
    };
    for (uint32_t member = 0; member < 4 && ties_.size() >= 16; ++member) {
      __builtin_prefetch(&ahead(16, member));
      PrefetchPadded(ahead(8, member));
    }
    Resolve(keys, tie);
  }
  return {order_.data(), count};
}

void KeySorter::Resolve(std::span<const std::string_view> keys, Tie tie) {
  const std::span<Place> places(order_.data() + tie.begin, tie.end - tie.begin);
  if (places.size() == 2) return OrderPair(keys, places, tie.equal_bytes);
  const Difference difference = FindDifference(keys, places, tie.equal_bytes);
  if (difference.end == 0) {
    for (Place& place : places.subspan(1)) place.repeats = 1;
    return;
  }

  const auto index_bits = static_cast<size_t>(std::bit_width(keys.size()));
  const uint64_t index_mask = (uint64_t{1} << index_bits) - 1;
  uint64_t* const words = words_.data();
  const auto fill_words = [&](uint64_t mask, auto word_of) {
    for (size_t i = 0; i < places.size(); ++i) {
      const uint32_t index = places[i].index;
      words[i] = (word_of(BlockAt(keys[index], difference.begin)) & mask) | index;
    }
  };
  size_t bytes_in_word = (64 - index_bits) / 8;
  if (difference.only_low_nibbles) {
    bytes_in_word = std::min(kDigitsPerWord, (64 - index_bits) / 4);
    fill_words(~uint64_t{0} << (64 - 4 * bytes_in_word), [](Block b) { return LowNibbles(b); });
  } else {
    fill_words(~index_mask, [](Block block) { return __builtin_bswap64(HalfOf(block, 0)); });
  }
  kVectorCode.sort_words(words, places.size());

  tie.equal_bytes = difference.begin + bytes_in_word;
  if (tie.equal_bytes < difference.end) return NoteTies(tie, index_mask);
  uint64_t before = ~words[0];
  for (size_t i = 0; i < places.size(); before = words[i++]) {
    places[i] = {static_cast<uint32_t>(words[i] & index_mask),
                 (words[i] ^ before) <= index_mask ? 1U : 0U};
  }
}

void KeySorter::NoteTies(Tie sorted, uint64_t index_mask) {
  const uint64_t* const words = words_.data();
  const uint32_t count = sorted.end - sorted.begin;
  for (uint32_t i = 0; i < count; ++i) {
    order_[sorted.begin + i] = {static_cast<uint32_t>(words[i] & index_mask), 0};
  }
  for (uint32_t end = 1; end < count; ++end) {
    if ((words[end] ^ words[end - 1]) > index_mask) continue;
    const uint32_t start = end - 1;
    while (end < count && (words[end] ^ words[start]) <= index_mask) ++end;
    ties_.emplace_back() = {sorted.begin + start, sorted.begin + end, sorted.equal_bytes};
  }
}

}  // namespace refold
