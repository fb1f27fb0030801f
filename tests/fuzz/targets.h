#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace refold {

// Aborts if it finds a fault. `number` is from 0 to 255, for a cut, a step or a size.
using Check = std::function<void(std::string_view bytes, size_t number)>;

// Each fuzzer defines it: the checks of each of its targets, by name.
std::map<std::string, std::vector<Check>> Targets();

}  // namespace refold
