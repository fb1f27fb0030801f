#include "runner/engine/large_values.h"

#include <bit>

#include "runner/engine/null_fields.h"

namespace refold {
namespace {

std::string CounterName(uint64_t power_of_two) {
  return kOwnCounterMark + ("values up to " + std::to_string(power_of_two));
}

}  // namespace

void CountLargeValue(Counters& counters, size_t bytes) {
  ++counters[CounterName(std::bit_ceil(bytes))];
}

uint64_t LargestValue(const Counters& counters) {
  for (uint64_t bytes = uint64_t{1} << 32; bytes > kLargeValueBytes && !counters.empty();
       bytes /= 2) {
    if (counters.contains(CounterName(bytes))) return bytes;
  }
  return 0;
}

}  // namespace refold
