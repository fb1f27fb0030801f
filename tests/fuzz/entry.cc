// What libFuzzer calls. Each `--target=NAME` adds a target; with none, all take part. The first
// byte of an input chooses a check, the second is its number, and the rest are its bytes.
#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <span>

#include "tests/fuzz/targets.h"

// Clang and GCC mangle this name differently, so the one in Debian's libfmt is not found.
#if FMT_VERSION / 10000 == 9
template void fmt::detail::vformat_to(buffer<char>&, string_view, format_args, locale_ref);
#endif

namespace {

std::vector<refold::Check> checks;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  constexpr std::string_view kFlag = "--target=";
  const auto targets = refold::Targets();
  std::vector<std::string> chosen;
  for (const std::string_view argument : std::span(*argv, *argc)) {
    if (argument.starts_with(kFlag)) chosen.emplace_back(argument.substr(kFlag.size()));
  }
  std::string names;
  for (const auto& [name, more] : targets) {
    names += ' ' + name;
    if (chosen.empty() || std::ranges::count(chosen, name) > 0) {
      checks.insert(checks.end(), more.begin(), more.end());
    }
  }
  if (std::ranges::all_of(chosen,
                          [&](const std::string& name) { return targets.contains(name); })) {
    return 0;
  }
  fmt::print(stderr, "--target takes one of{}\n", names);
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size < 2) return 0;
  checks[data[0] % checks.size()]({reinterpret_cast<const char*>(data) + 2, size - 2}, data[1]);
  return 0;
}
