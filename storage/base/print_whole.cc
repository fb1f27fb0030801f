#include "storage/base/print_whole.h"

#include <fmt/format.h>

namespace refold {

constexpr std::array<uint32_t, 10'000> kFourDigits = [] {
  std::array<uint32_t, 10'000> table{};
  for (uint32_t i = 0; i < table.size(); ++i) {
    table[i] = 0x30303030 | i / 1000 | i / 100 % 10 << 8 | i / 10 % 10 << 16 | i % 10 << 24;
  }
  return table;
}();

char* PrintLongWhole(char* out, Uint128 number) { return fmt::format_to(out, "{}", number); }

}  // namespace refold
