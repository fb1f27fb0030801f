#pragma once

#include <cstdint>

#include "storage/catalog_rows.h"

// A value is copied several times on its way to the output, so a large one leaves room for fewer
// threads. They are counted by size, in counters that come and go with their segments.
namespace refold {

inline constexpr size_t kLargeValueBytes = size_t{1} << 20;

void CountLargeValue(Counters& counters, size_t bytes);

// Rounded up to a power of two; 0 if none is large.
uint64_t LargestValue(const Counters& counters);

}  // namespace refold
