#include "storage/base/key_sorter.h"

#include <tuple>

#include "storage/base/bytes.h"
#include "storage/base/vectors.h"

namespace refold {
namespace {

// Eight bytes from `offset` on, as a number, with zeros past the end.
uint64_t WordAt(std::string_view key, size_t offset) {
  const size_t left = std::min<size_t>(key.size() - offset, 8);
  return LoadBigEndian(key.data() + offset) & ~(~uint64_t{0} >> (4 * left) >> (4 * left));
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
    // Tied keys lie anywhere in memory, and most ties are of two.
    const auto ahead = [&](size_t distance, size_t member) -> const std::string_view& {
      return keys[order_[ties_[ties_.size() - distance].begin + member].index];
    };
    for (size_t member = 0; member < 2 && ties_.size() >= 16; ++member) {
      __builtin_prefetch(&ahead(16, member));
      PrefetchPadded(ahead(8, member));
    }
    Resolve(keys, tie);
  }
  return {order_.data(), count};
}

void KeySorter::Resolve(std::span<const std::string_view> keys, Tie tie) {
  const std::span<Place> places(order_.data() + tie.begin, tie.end - tie.begin);
  const std::string_view first = keys[places[0].index];
  size_t common = first.size();
  size_t longest = first.size();
  for (const Place place : places.subspan(1)) {
    const std::string_view key = keys[place.index];
    common = CommonPrefix(first.substr(0, common), key, tie.equal_bytes);
    longest = std::max(longest, key.size());
  }
  if (common == longest) {
    for (Place& place : places.subspan(1)) place.repeats = 1;
    return;
  }

  const auto index_bits = static_cast<size_t>(std::bit_width(keys.size()));
  const uint64_t index_mask = (uint64_t{1} << index_bits) - 1;
  uint64_t* const words = words_.data();
  for (size_t i = 0; i < places.size(); ++i) {
    words[i] = (WordAt(keys[places[i].index], common) & ~index_mask) | places[i].index;
  }
  if (places.size() == 2) {
    std::tie(words[0], words[1]) = std::pair<uint64_t, uint64_t>(std::minmax(words[0], words[1]));
  } else {
    kVectorCode.sort_words(words, places.size());
  }

  const size_t equal_bytes = common + (64 - index_bits) / 8;
  const bool exhausted = equal_bytes >= longest;
  uint32_t start = 0;
  for (uint32_t i = 0; i < places.size(); ++i) {
    const bool tied = i > 0 && (words[i] ^ words[i - 1]) <= index_mask;
    places[i] = {static_cast<uint32_t>(words[i] & index_mask), tied && exhausted ? 1U : 0U};
    if (exhausted || tied) continue;
    if (i - start > 1) ties_.emplace_back() = {tie.begin + start, tie.begin + i, equal_bytes};
    start = i;
  }
  if (!exhausted && places.size() - start > 1) {
    ties_.push_back({tie.begin + start, tie.end, equal_bytes});
  }
}

}  // namespace refold
