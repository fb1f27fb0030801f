#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "refold/buffer.h"

namespace refold {

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

// An exact number: coefficient / 10^scale. Parsing drops the fraction's trailing zeros.
struct Decimal {
  static constexpr int kMaxDigits = 38;
  static constexpr uint32_t kMaxScale = 400;
  static constexpr size_t kMaxChars = kMaxScale + 4;

  // As a decimal mark: a point or a comma, except where it may separate thousands ("1,234").
  static constexpr char kEitherMark = '?';

  Int128 coefficient = 0;
  uint32_t scale = 0;

  // Reads "+5", "007", "-1.50", ".5" or "1e3", with spaces or tabs around it. False if it is no
  // number or has too many digits; WhyNotANumber then says which.
  static bool Parse(std::string_view text, Decimal& out, char decimal_mark = '.');

  // Writes the one printed form, at most kMaxChars, and returns its end.
  char* Print(char* out) const;
  std::string ToString() const;

  friend std::strong_ordering operator<=>(const Decimal& a, const Decimal& b);
  friend bool operator==(const Decimal& a, const Decimal& b) { return (a <=> b) == 0; }
};

// The cause and the fix for text that Decimal::Parse refused.
std::string WhyNotANumber(std::string_view text, char decimal_mark = '.');

// An exact sum that never overflows.
class Sum {
 public:
  Sum() = default;
  Sum(Sum&&) noexcept = default;
  Sum& operator=(Sum&&) noexcept = default;

  void Add(const Decimal& value) {
    // No branch on whether the scales are equal: among prices such as 1.25 and 1.5 that is random.
    const uint32_t places = scale_ - value.scale;
    const auto small = static_cast<int64_t>(value.coefficient);
    Int128 sum = 0;
    if (places < kShifts.size() && small == value.coefficient &&
        !__builtin_add_overflow(coefficient_, Int128{small} * kShifts[places], &sum)) [[likely]] {
      coefficient_ = sum;
    } else {
      AddRescaled(value);
    }
  }
  void Clear() {
    coefficient_ = 0;
    scale_ = 0;
    overflow_.reset();
  }

  std::string ToString() const;
  // The double nearest to this sum over `count`, which is positive.
  double DividedBy(int64_t count) const;

  // Equal sums encode alike, and zero as nothing.
  void Encode(Buffer& out) const;
  void AddEncoded(std::string_view encoded, int64_t times = 1);

 private:
  static constexpr std::array<int64_t, 7> kShifts = {1, 10, 100, 1000, 10'000, 100'000, 1'000'000};

  struct Big;
  struct BigDeleter {
    void operator()(Big* big) const;
  };

  void AddRescaled(const Decimal& value);
  void AddBig(const Big& value);
  Big Whole() const;

  // The value is coefficient_ / 10^scale_, plus overflow_ if there is one.
  Int128 coefficient_ = 0;
  uint32_t scale_ = 0;
  std::unique_ptr<Big, BigDeleter> overflow_;
};

// The shortest decimal that reads back as `value`, without an exponent: "82.0", "0.25". Writes at
// most Decimal::kMaxChars and returns the end.
char* PrintDouble(char* out, double value);

// A printed number of any length with exactly `decimals` places; halves round away from zero.
std::string RoundNumber(std::string_view printed, unsigned decimals);

}  // namespace refold
