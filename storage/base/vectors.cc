#include "storage/base/vectors.h"

#include <algorithm>
#include <array>
#include <utility>

// Its assertions, which an unoptimized build turns on, would need its library.
#define HWY_IS_DEBUG_BUILD 0
// Highway compiles this file once per instruction set, by including it again.
#define HWY_DISABLED_TARGETS \
  (HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "storage/base/vectors.cc"
#include <hwy/foreach_target.h>
// These must follow it.
#include <hwy/contrib/sort/traits-inl.h>
#include <hwy/contrib/sort/vqsort-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace refold::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

HWY_INLINE uint64_t MatchBlock(const char* block, const uint8_t* set) {
  const hn::CappedTag<uint8_t, 64> tag;
  uint64_t matches = 0;
  for (size_t offset = 0; offset < 64; offset += hn::Lanes(tag)) {
    const auto bytes = hn::LoadU(tag, reinterpret_cast<const uint8_t*>(block) + offset);
    auto found = hn::Eq(bytes, hn::Set(tag, set[0]));
    for (size_t i = 1; i < 6; ++i) found = hn::Or(found, hn::Eq(bytes, hn::Set(tag, set[i])));
    uint64_t bits = 0;
    hn::StoreMaskBits(tag, found, reinterpret_cast<uint8_t*>(&bits));
    matches |= bits << offset;
  }
  return matches;
}

int32_t* FindBytes(const char* text, size_t size, const uint8_t* set, int32_t* out) {
  const hn::CappedTag<int32_t, 16> tag;
  std::array<uint8_t, 6> members{};
  std::copy_n(set, members.size(), members.begin());
  auto offsets = hn::Iota(tag, 0);
  for (size_t start = 0; start < size; start += 64) {
    uint64_t matches = MatchBlock(text + start, members.data());
    if (size - start < 64) matches &= (uint64_t{1} << (size - start)) - 1;
    for (size_t lane = 0; lane < 64; lane += hn::Lanes(tag)) {
      const uint64_t bits = matches >> lane & ((uint64_t{1} << hn::Lanes(tag)) - 1);
      hn::StoreU(hn::CompressBits(offsets, reinterpret_cast<const uint8_t*>(&bits)), tag, out);
      out += hwy::PopCount(bits);
      offsets = hn::Add(offsets, hn::Set(tag, static_cast<int32_t>(hn::Lanes(tag))));
    }
  }
  return out;
}

void SortWords(uint64_t* words, size_t count) {
#if VQSORT_ENABLED
  using Order =
      hn::detail::SharedTraits<hn::detail::TraitsLane<hn::detail::OrderAscending<uint64_t>>>;
  const hn::SortTag<uint64_t> tag;
  // The steps of hn::Sort, which would ask the kernel for a random seed on every call.
  if (hn::detail::HandleSpecialCases(tag, Order(), words, count)) return;
  HWY_ALIGN std::array<uint64_t, hwy::SortConstants::BufNum<uint64_t>(HWY_LANES(uint64_t))> buffer;
  hn::detail::Generator random(reinterpret_cast<uintptr_t>(words) * count);
  const size_t levels_before_heapsort = 2 * hwy::CeilLog2(count) + 4;
  hn::detail::Recurse(tag, Order(), words, words + count, count, buffer.data(), random,
                      levels_before_heapsort);
#else
  std::sort(words, words + count);
#endif
}

const VectorCode* Code() {
  static constexpr VectorCode kCode = {MatchBlock, FindBytes, SortWords};
  return &kCode;
}

}  // namespace refold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace refold {
namespace {

// Highway's own choice lives in libhwy, which spends 3 ms calibrating a timer whenever it is
// loaded.
const VectorCode* Choose() {
#if HWY_ARCH_X86
  __builtin_cpu_init();
  using Target = std::pair<bool, const VectorCode* (*)()>;
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
  const bool avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512dq");
  for (const auto& [usable, code] :
       {Target(avx2 && avx512, HWY_CHOOSE_AVX3(Code)), Target(avx2, HWY_CHOOSE_AVX2(Code)),
        Target(__builtin_cpu_supports("ssse3"), HWY_CHOOSE_SSSE3(Code))}) {
    if (usable && code != nullptr) return code();
  }
#endif
  return HWY_STATIC_DISPATCH(Code)();
}

}  // namespace

const VectorCode kVectorCode = *Choose();

}  // namespace refold
#endif
