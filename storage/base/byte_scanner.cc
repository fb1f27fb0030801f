#include "storage/base/byte_scanner.h"

#include <cstring>

// Highway compiles this file once per instruction set, by including it again.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "storage/base/byte_scanner.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace refold::HWY_NAMESPACE {

uint64_t MatchBlockImpl(const char* block, const ByteSet& set) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::CappedTag<uint8_t, 64> tag;
  uint64_t matches = 0;
  for (size_t offset = 0; offset < 64; offset += hn::Lanes(tag)) {
    const auto bytes = hn::LoadU(tag, reinterpret_cast<const uint8_t*>(block) + offset);
    auto found = hn::Eq(bytes, hn::Set(tag, set.bytes[0]));
    for (size_t i = 1; i < set.bytes.size(); ++i) {
      found = hn::Or(found, hn::Eq(bytes, hn::Set(tag, set.bytes[i])));
    }
    uint64_t bits = 0;
    hn::StoreMaskBits(tag, found, reinterpret_cast<uint8_t*>(&bits));
    matches |= bits << offset;
  }
  return matches;
}

}  // namespace refold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace refold {

HWY_EXPORT(MatchBlockImpl);

uint64_t MatchBlock(const char* block, const ByteSet& set) {
  return HWY_DYNAMIC_DISPATCH(MatchBlockImpl)(block, set);
}

}  // namespace refold
#endif
