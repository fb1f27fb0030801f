#include "storage/page.h"

namespace refold {
namespace {

constexpr uint8_t kOneByteLimit = 248;

// Unlike a varint, it sorts as the number does.
void AppendOrdered(Buffer& out, uint64_t number) {
  if (number < kOneByteLimit) {
    out.Append(static_cast<char>(number));
    return;
  }
  const size_t length = (static_cast<size_t>(std::bit_width(number)) + 7) / 8;
  out.Append(static_cast<char>(kOneByteLimit - 1 + length));
  StoreBigEndian(out.Reserve(8), number << (64 - 8 * length));
  out.Truncate(out.size() + length);
}

}  // namespace

bool TailIsBelow(const Entry& entry, std::string_view bound) {
  bound.remove_prefix(entry.key.size());
  if (bound.empty()) return false;
  if (bound[0] != 0) return true;
  if (bound.size() == 1) return false;
  const auto column = static_cast<uint8_t>(bound[1]);
  return entry.column != column ? entry.column < column : entry.subkey < bound.substr(2);
}

void AppendListSubkey(Buffer& out, uint64_t segment, uint64_t chunk) {
  AppendOrdered(out, segment);
  if (chunk > 0) AppendOrdered(out, chunk);
}

uint64_t SegmentOfSubkey(std::string_view subkey) {
  ByteReader reader(subkey);
  const uint8_t first = reader.Byte();
  if (first < kOneByteLimit) return first;
  uint64_t segment = 0;
  for (int left = first - kOneByteLimit; left >= 0; --left) segment = segment << 8 | reader.Byte();
  return segment;
}

}  // namespace refold
