#include "refold/key.h"

#include <array>

#include "storage/base/bytes.h"
#include "storage/base/plain_part.h"
#include "storage/base/powers_of_ten.h"
#include "storage/base/print_whole.h"

namespace refold {
namespace {

constexpr size_t kMaxNumberBytes = 1 + sizeof(Uint128) + Decimal::kMaxScale / 2 + 1;

char* PutWholeField(char* out, Uint128 field) {
  const auto high = static_cast<uint64_t>(field >> 64);
  const auto low = static_cast<uint64_t>(field);
  const uint64_t leading = high != 0 ? high : low;
  const size_t length = (static_cast<size_t>(std::bit_width(leading)) + 7) / 8;
  StoreBigEndian(out, leading << (-8 * length & 63));
  if (high == 0) [[likely]] {
    return out + length;
  }
  StoreBigEndian(out + length, low);
  return out + length + 8;
}

// `Unsigned` is the narrowest type that fits, since 128-bit division is slow.
template <typename Unsigned>
char* PutFraction(char* out, Unsigned fraction, uint32_t scale) {
  char* const end = out + (scale + 1) / 2;
  char* at = end;
  if (scale % 2 != 0) {
    *--at = static_cast<char>(fraction % 10 * 20 + 1);
    fraction /= 10;
  }
  for (; at > out; fraction /= 100) *--at = static_cast<char>(fraction % 100 * 2 + 1);
  end[-1] = static_cast<char>(end[-1] - 1);
  return end;
}

// Writes what follows the tag, and sets the length of the whole field.
template <typename Unsigned>
char* PutMagnitude(char* out, Unsigned magnitude, uint32_t scale, size_t& length) {
  Unsigned whole = magnitude;
  if (scale > 0) {
    const bool below_one = scale > Decimal::kMaxDigits || magnitude < kPowersOfTen[scale];
    whole = below_one ? 0 : magnitude / static_cast<Unsigned>(kPowersOfTen[scale]);
    if (!below_one) magnitude %= static_cast<Unsigned>(kPowersOfTen[scale]);
  }
  char* at = PutWholeField(out, Uint128{whole} * 2 + (scale > 0 ? 1 : 0));
  length = static_cast<size_t>(at - out);
  return scale > 0 ? PutFraction(at, magnitude, scale) : at;
}

inline void DecodeNumber(uint8_t tag, ByteReader& reader, Buffer& out) {
  const bool negative = tag < kZeroTag;
  const uint8_t invert = negative ? 0xFF : 0;
  const size_t length = negative ? kZeroTag - 1 - tag : tag - kZeroTag;
  if (length > sizeof(Uint128)) ThrowDamaged("a key has an unknown part");
  const auto read = [&](size_t bytes) {
    const uint64_t word = LoadUpToWord(reader.Bytes(bytes).data(), bytes);
    return bytes == 0 ? 0 : __builtin_bswap64(negative ? ~word : word) >> (64 - 8 * bytes);
  };
  const uint64_t high = length > 8 ? read(length - 8) : 0;
  const Uint128 field = Uint128{high} << 64 | read(std::min<size_t>(length, 8));
  char* at = out.Reserve(Decimal::kMaxDigits + 3);
  *at = '-';
  out.SetEnd(PrintWhole(at + (negative ? 1 : 0), field >> 1));
  if ((field & 1) == 0) return;
  out.Append('.');
  for (bool more = true; more;) {
    const int byte = reader.Byte() ^ invert;
    more = byte % 2 != 0;
    out.Append(static_cast<char>('0' + byte / 20));
    if (more || byte / 2 % 10 != 0) out.Append(static_cast<char>('0' + byte / 2 % 10));
  }
}

void DecodeText(ByteReader& reader, Buffer& out) {
  const std::string_view text = reader.Bytes(reader.rest().find('\0'));
  reader.Byte();
  const size_t start = out.size();
  out.Append(text);
  if (text.find('\1') == std::string_view::npos) [[likely]]
    return;
  out.Truncate(start);
  for (ByteReader escaped(text); !escaped.done();) {
    const uint8_t byte = escaped.Byte();
    out.Append(static_cast<char>(byte == 1 ? escaped.Byte() - 1 : byte));
  }
}

}  // namespace

void AppendTextPart(Buffer& out, std::string_view text) {
  char* const tag = out.Reserve(text.size() + 2);
  *tag = kTextTag;
  if (CopyUnlessBelow(tag + 1, text, 2)) [[likely]] {
    tag[1 + text.size()] = 0;
    out.SetEnd(tag + 2 + text.size());
    return;
  }
  out.SetEnd(tag + 1);
  for (const char c : text) {
    const bool escaped = static_cast<uint8_t>(c) < 2;
    if (escaped) out.Append('\1');
    out.Append(escaped ? static_cast<char>(c + 1) : c);
  }
  out.Append('\0');
}

void AppendNumberPart(Buffer& out, const Decimal& number) {
  char* const tag = out.Reserve(kMaxNumberBytes);
  const auto small = static_cast<int64_t>(number.coefficient);
  if (number.scale == 0 && small == number.coefficient && small != INT64_MIN) [[likely]] {
    return out.SetEnd(PutIntegerPart(tag, small));
  }
  const auto invert = static_cast<uint64_t>(number.coefficient >> 127);
  Decimal normal{number.coefficient, number.scale};
  Normalize(normal);
  const Uint128 magnitude = Magnitude(normal.coefficient);
  size_t length = 0;
  char* const end = magnitude >> 64 == 0 ? PutMagnitude(tag + 1, static_cast<uint64_t>(magnitude),
                                                        normal.scale, length)
                                         : PutMagnitude(tag + 1, magnitude, normal.scale, length);
  *tag = static_cast<char>(kZeroTag + (length ^ invert));
  for (char* at = tag + 1; invert != 0 && at < end; ++at) *at = static_cast<char>(~*at);
  out.SetEnd(end);
}

Value::Kind DecodePart(std::string_view& encoded, Buffer& out) {
  ByteReader reader(encoded);
  const uint8_t tag = reader.Byte();
  Value::Kind kind = Value::Kind::kNull;
  if (tag == kTextTag) {
    kind = Value::Kind::kText;
    DecodeText(reader, out);
  } else if (tag != kNullTag) {
    kind = Value::Kind::kNumber;
    DecodeNumber(tag, reader, out);
  }
  encoded = reader.rest();
  return kind;
}

bool KeyReader::Next(Value& part) {
  if (rest_.empty()) return false;
  scratch_.Clear();
  part.kind = DecodePart(rest_, scratch_);
  part.text = scratch_.view();
  return true;
}

bool HasNullPart(std::string_view encoded) {
  if (encoded.find(kNullTag) == std::string_view::npos) return false;
  Value part;
  for (KeyReader reader(encoded); reader.Next(part);) {
    if (part.is_null()) return true;
  }
  return false;
}

}  // namespace refold
