#pragma once

#include <vector>

#include "refold/registry.h"

namespace refold {

// Everything that a spec can name, for `refold list`.
struct Descriptions {
  std::vector<Description> mappers;
  std::vector<Description> reducers;
  std::vector<Description> formats;  // their options are keys of `input`
};

Descriptions DescribeAll();

}  // namespace refold
