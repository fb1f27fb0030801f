#pragma once

#include "runner/engine/source.h"

namespace refold {

// Another job's result as an input, read at one generation. Its "files" are short ranges of keys,
// each named by the key that it starts at, so that their order is key order. The upstream's change
// feed tells which ranges to read again; without it they all are, and their hashes tell.
std::unique_ptr<Source> MakeJobSource(std::shared_ptr<const Job> upstream, uint32_t input,
                                      const Limits& limits);

}  // namespace refold
