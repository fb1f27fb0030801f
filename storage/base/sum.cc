#include <boost/multiprecision/cpp_int.hpp>

#include "refold/decimal.h"
#include "storage/base/bytes.h"
#include "storage/base/powers_of_ten.h"

// An encoded sum is empty for zero. Otherwise it is a varint of 4 * scale + form, then the
// coefficient: a zigzag varint if it fits 64 bits, else its magnitude, big-endian.
namespace refold {
namespace {

using BigInt = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                             boost::multiprecision::et_off>;

enum Form : uint8_t { kSmall, kPositive, kNegative };

BigInt PowerOfTen(uint32_t exponent) { return pow(BigInt(10), exponent); }

void EncodeSmall(Buffer& out, int64_t coefficient, uint32_t scale) {
  out.SetEnd(PutShortSum(out.Reserve(kMostShortSumBytes), {coefficient, scale}));
}

// Rounds to nearest, ties to even.
double NearestDouble(const BigInt& numerator, const BigInt& denominator) {
  if (numerator == 0) return 0;
  // A quotient of 63 or 64 bits whose last bit says "inexact" rounds as the true one does. No
  // double has a bit below 2^-1074, so a tiny quotient ends two bits after that.
  const int shift = std::min(
      63 + static_cast<int>(msb(denominator)) - static_cast<int>(msb(abs(numerator))), 1074 + 2);
  BigInt quotient;
  BigInt remainder;
  divide_qr(abs(numerator) << std::max(shift, 0), denominator << std::max(-shift, 0), quotient,
            remainder);
  uint64_t bits = static_cast<uint64_t>(quotient) | (remainder != 0 ? 1 : 0);
  // Or the cast would round it once, and ldexp again.
  if (bits >> 55 == 0) bits = (bits + 1 + (bits >> 2 & 1)) & ~uint64_t{3};
  return std::ldexp(static_cast<double>(bits), -shift) * numerator.sign();
}

}  // namespace

struct Sum::Big {
  BigInt coefficient;
  uint32_t scale = 0;

  void Add(const Big& other) {
    const uint32_t common = std::max(scale, other.scale);
    coefficient = coefficient * PowerOfTen(common - scale) +
                  other.coefficient * PowerOfTen(common - other.scale);
    scale = common;
  }
};

void Sum::BigDeleter::operator()(Big* big) const { std::default_delete<Big>()(big); }

void Sum::AddRescaled(const Decimal& value) {
  const uint32_t scale = std::max(scale_, value.scale);
  Int128 mine = coefficient_;
  Int128 theirs = value.coefficient;
  if (!ShiftLeft(mine, scale - scale_) || !ShiftLeft(theirs, scale - value.scale) ||
      __builtin_add_overflow(mine, theirs, &mine)) {
    AddBig({BigInt(coefficient_), scale_});
    coefficient_ = value.coefficient;
    scale_ = value.scale;
    return;
  }
  coefficient_ = mine;
  scale_ = scale;
}

void Sum::AddBig(const Big& value) {
  if (!overflow_) overflow_.reset(std::make_unique<Big>().release());
  overflow_->Add(value);
}

Sum::Big Sum::Whole() const {
  Big whole{BigInt(coefficient_), scale_};
  if (overflow_) whole.Add(*overflow_);
  for (; whole.scale > 0 && whole.coefficient % 10 == 0; --whole.scale) whole.coefficient /= 10;
  return whole;
}

std::string Sum::ToString() const {
  if (!overflow_) {
    Decimal number{coefficient_, scale_};
    Normalize(number);
    return number.ToString();
  }
  const Big whole = Whole();
  std::string text = abs(whole.coefficient).str();
  if (text.size() <= whole.scale) text.insert(0, whole.scale + 1 - text.size(), '0');
  if (whole.scale > 0) text.insert(text.size() - whole.scale, 1, '.');
  return whole.coefficient < 0 ? '-' + text : text;
}

double Sum::DividedBy(int64_t count) const {
  constexpr Uint128 kExactInDouble = Uint128{1} << 53;
  Int128 denominator = count;
  if (!overflow_ && Magnitude(coefficient_) <= kExactInDouble && ShiftLeft(denominator, scale_) &&
      Magnitude(denominator) <= kExactInDouble) {
    return static_cast<double>(static_cast<int64_t>(coefficient_)) /
           static_cast<double>(static_cast<int64_t>(denominator));
  }
  const Big whole = Whole();
  return NearestDouble(whole.coefficient, PowerOfTen(whole.scale) * count);
}

void Sum::Encode(Buffer& out) const {
  if (!overflow_ && FitsInt64(coefficient_)) [[likely]] {
    EncodeSmall(out, static_cast<int64_t>(coefficient_), scale_);
    return;
  }
  const Big whole = Whole();
  if (whole.coefficient >= INT64_MIN && whole.coefficient <= INT64_MAX) {
    EncodeSmall(out, static_cast<int64_t>(whole.coefficient), whole.scale);
    return;
  }
  AppendVarint(out, uint64_t{whole.scale} * 4 + (whole.coefficient < 0 ? kNegative : kPositive));
  char* at = out.Reserve(msb(abs(whole.coefficient)) / 8 + 1);
  out.SetEnd(
      reinterpret_cast<char*>(export_bits(whole.coefficient, reinterpret_cast<uint8_t*>(at), 8)));
}

void Sum::AddEncoded(std::string_view encoded, int64_t times) {
  if (encoded.empty()) return;
  ByteReader reader(encoded);
  const uint64_t head = reader.Varint();
  if (head / 4 > Decimal::kMaxScale || reader.done()) ThrowDamaged("a sum is out of range");
  const auto scale = static_cast<uint32_t>(head / 4);
  if (head % 4 == kSmall) [[likely]] {
    Add({Int128{UnZigZag(reader.Varint())} * times, scale});
    return;
  }
  Big value{0, scale};
  const auto* bytes = reinterpret_cast<const uint8_t*>(reader.rest().data());
  import_bits(value.coefficient, bytes, bytes + reader.rest().size(), 8);
  value.coefficient *= head % 4 == kNegative ? -times : times;
  AddBig(value);
}

}  // namespace refold
