#include "runner/engine/total_stores.h"

#include "storage/base/powers_of_ten.h"

namespace refold {
namespace {

// More would leave a word too few digits for the whole part.
constexpr uint32_t kMostSharedScale = 8;

bool ShiftWord(int64_t& word, uint32_t places) {
  return !__builtin_mul_overflow(word, static_cast<int64_t>(kPowersOfTen[places]), &word);
}

}  // namespace

void CountStore::Reset(bool every_emit, bool id_per_emit) {
  every_emit_ = every_emit;
  counts_ids_ = every_emit && id_per_emit;
  staged_.clear();
  counts_.clear();
}

void CountStore::File(std::span<const uint32_t> ids, size_t keys) {
  if (counts_ids_) return;
  counts_.resize(keys);
  if (every_emit_) {
    for (const uint32_t id : ids) ++counts_[id];
  }
  for (const Staged staged : staged_) ++counts_[ids[staged.owner]];
  staged_.clear();
}

void CountStore::Arrange(const KeyOrder& order) {
  if (!counts_ids_) Gather(counts_, order, arranged_);
}

void SumStore::Reset() {
  KeepStaged(0);
  scale_ = 0;
  totals_.clear();
  excess_.clear();
}

bool SumStore::StageAnyNumber(uint32_t emit, std::string_view text, char mark) {
  Decimal number;
  if (!Decimal::Parse(text, number, mark)) return false;
  if (FitsInt64(number.coefficient)) {
    staged_.push_back({static_cast<int64_t>(number.coefficient), number.scale, emit});
  } else {
    staged_long_.push_back({number, emit});
  }
  return true;
}

void SumStore::KeepStaged(size_t emits) {
  DropStaged(staged_, emits);
  DropStaged(staged_long_, emits);
}

inline bool SumStore::TryAdd(Total& total, const Staged& number) const {
  int64_t sum = number.coefficient;
  if (number.scale > scale_ || !ShiftWord(sum, scale_ - number.scale) ||
      __builtin_add_overflow(sum, total.coefficient, &sum)) {
    return false;
  }
  total.coefficient = sum;
  return true;
}

void SumStore::AddExcess(size_t id, const Decimal& number) {
  if (excess_.size() <= id) excess_.resize(totals_.size());
  excess_[id].Add(number);
}

void SumStore::AddUnusual(uint32_t id, const Staged& number) {
  if (number.scale > scale_ && number.scale <= kMostSharedScale) {
    for (size_t other = 0; other < totals_.size(); ++other) {
      int64_t& coefficient = totals_[other].coefficient;
      const int64_t unshifted = coefficient;
      if (ShiftWord(coefficient, number.scale - scale_)) continue;
      AddExcess(other, {unshifted, scale_});
      coefficient = 0;
    }
    scale_ = number.scale;
  }
  if (!TryAdd(totals_[id], number)) AddExcess(id, {number.coefficient, number.scale});
}

void SumStore::File(std::span<const uint32_t> ids, size_t keys) {
  totals_.resize(keys);
  for (const uint32_t id : ids) __builtin_prefetch(&totals_[id]);
  for (const Staged& number : staged_) {
    const uint32_t id = ids[number.owner];
    ++totals_[id].count;
    if (!TryAdd(totals_[id], number)) [[unlikely]] {
      AddUnusual(id, number);
    }
  }
  for (const StagedLong& staged : staged_long_) {
    ++totals_[ids[staged.owner]].count;
    AddExcess(ids[staged.owner], staged.number);
  }
  staged_.clear();
  staged_long_.clear();
}

void SumStore::Arrange(const KeyOrder& order) {
  payloads_.Clear();
  arranged_.resize(order.ids.size() + 1);
  for (size_t rank = 0; rank < order.ids.size(); ++rank) {
    __builtin_prefetch(
        &totals_[order.ids[std::min(rank + kPrefetchAhead, order.ids.size() - 1)].index]);
    const uint32_t id = order.ids[rank].index;
    const Total& total = totals_[id];
    if (id < excess_.size()) {
      excess_[id].Add({total.coefficient, scale_});
      excess_[id].Encode(payloads_);
    } else {
      payloads_.SetEnd(
          PutShortSum(payloads_.Reserve(kMostShortSumBytes), {total.coefficient, scale_}));
    }
    arranged_[rank + 1] = {static_cast<uint32_t>(payloads_.size()), total.count};
  }
}

size_t SumStore::memory_bytes() const {
  constexpr size_t kUsualPayloadBytes = 8;
  return totals_.size() * (sizeof(Total) + sizeof(Encoded) + kUsualPayloadBytes) +
         excess_.size() * sizeof(Sum);
}

}  // namespace refold
