#include "tests/fuzz/targets.h"

#include "refold/buffer.h"
#include "refold/error.h"

namespace refold {

Check MayRefuse(void (*decode)(std::string_view)) {
  return [decode](std::string_view bytes, size_t /*number*/) {
    try {
      decode(Buffer(bytes).view());
    } catch (const Error& error) {
      REFOLD_CHECK(std::string_view(error.what()).find("--rebuild") != std::string_view::npos);
    }
  };
}

std::vector<std::string> Pieces(std::string_view bytes) {
  std::vector<std::string> pieces;
  while (!bytes.empty()) {
    pieces.emplace_back(bytes.substr(1, static_cast<uint8_t>(bytes[0]) % 48));
    bytes.remove_prefix(1 + pieces.back().size());
  }
  return pieces;
}

}  // namespace refold
