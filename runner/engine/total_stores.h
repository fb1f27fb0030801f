#pragma once

#include <vector>

#include "runner/engine/column_store.h"
#include "storage/base/short_number.h"

namespace refold {

// A total that only counts.
class CountStore {
 public:
  CountStore(const Column& column, uint8_t number)
      : needs_value_(column.takes == Column::Takes::kText), number_(number) {}

  // With `every_emit`, nothing need be staged.
  void Reset(bool every_emit, bool id_per_emit);

  template <Padding>
  bool Stage(uint32_t emit, std::span<const Value> values, char /*mark*/) {
    if (!needs_value_ || FirstValue(values) != nullptr) staged_.push_back({emit});
    return true;
  }
  void KeepStaged(size_t emits) { DropStaged(staged_, emits); }
  void File(std::span<const uint32_t> ids, size_t keys);

  void Arrange(const KeyOrder& order);
  void Write(const SortedKey& key, PageBuilder::Appender& out) {
    auto count = static_cast<int64_t>(key.end - key.begin);
    if (!counts_ids_) {
      count = 0;
      for (size_t i = key.begin; i < key.end; ++i) count += arranged_[i];
      if (count == 0) return;
    }
    out.Add({.key = key.text, .count = count, .column = number_});
  }

  size_t memory_bytes() const { return 2 * counts_.size() * sizeof(uint32_t); }

 private:
  struct Staged {
    uint32_t owner;
  };

  bool needs_value_;
  uint8_t number_;
  bool every_emit_ = false;
  bool counts_ids_ = false;
  std::vector<Staged> staged_;
  std::vector<uint32_t> counts_;  // by id
  std::vector<uint32_t> arranged_;
};

// A total of numbers. Each key has one id.
class SumStore {
 public:
  explicit SumStore(uint8_t number) : number_(number) {}

  void Reset();

  template <Padding kPadded>
  bool Stage(uint32_t emit, std::span<const Value> values, char mark) {
    const Value* const value = FirstValue(values);
    if (value == nullptr) return true;
    mark = MarkOf(*value, mark);
    ShortNumber number;
    if (!ParseShortNumber<kPadded>(value->text, mark, number)) [[unlikely]] {
      return StageAnyNumber(emit, value->text, mark);
    }
    staged_.emplace_back() = {number.coefficient, number.scale, emit};
    return true;
  }
  void KeepStaged(size_t emits);
  void File(std::span<const uint32_t> ids, size_t keys);

  void Arrange(const KeyOrder& order);
  void Write(const SortedKey& key, PageBuilder::Appender& out) {
    const Encoded before = arranged_[key.rank];
    const Encoded total = arranged_[key.rank + 1];
    if (total.count == 0) return;
    out.Add({.key = key.text,
             .payload = {payloads_.data() + before.end, total.end - before.end},
             .count = total.count,
             .column = number_});
  }

  size_t memory_bytes() const;

 private:
  struct Staged {
    int64_t coefficient;
    uint32_t scale;
    uint32_t owner;
  };
  struct StagedLong {
    Decimal number;
    uint32_t owner;
  };
  // Small, so that many stay in the cache. What does not fit goes to `excess_`.
  struct Total {
    int64_t coefficient = 0;  // at `scale_`
    uint32_t count = 0;
  };
  struct Encoded {
    uint32_t end = 0;  // in `payloads_`
    uint32_t count = 0;
  };

  bool StageAnyNumber(uint32_t emit, std::string_view text, char mark);
  bool TryAdd(Total& total, const Staged& number) const;
  void AddUnusual(uint32_t id, const Staged& number);
  void AddExcess(size_t id, const Decimal& number);

  uint8_t number_;
  std::vector<Staged> staged_;
  std::vector<StagedLong> staged_long_;
  uint32_t scale_ = 0;
  std::vector<Total> totals_;  // by id
  std::vector<Sum> excess_;    // by id, as far as any has one
  std::vector<Encoded> arranged_;
  Buffer payloads_;
};

}  // namespace refold
