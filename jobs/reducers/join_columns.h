#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "refold/registry.h"

namespace refold {

// Where a cell of a join's row comes from.
struct JoinColumn {
  enum Source : uint8_t { kLeft, kRight, kKey };

  Source source = kKey;
  size_t index = 0;  // among the key's parts, or that side's values
  std::string name;
};

// Those that `columns` lists or, if it is absent, the key, the left values and the right ones. A
// name that would stand twice gets its input's in front: "left.id".
std::vector<JoinColumn> JoinColumns(const Options& columns, const InputInfo& left,
                                    const InputInfo& right);

}  // namespace refold
