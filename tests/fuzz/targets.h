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

using ChecksByTarget = std::map<std::string, std::vector<Check>>;

// Each fuzzer defines it.
ChecksByTarget Targets();
// The spec fuzzer's targets in command_targets.cc, and the stored one's in table_targets.cc.
ChecksByTarget CommandTargets();
ChecksByTarget TableTargets();

// For a decoder that may report its bytes as damage. They are padded.
Check MayRefuse(void (*decode)(std::string_view));

// Pieces, each after a byte that gives its length.
std::vector<std::string> Pieces(std::string_view bytes);

}  // namespace refold
