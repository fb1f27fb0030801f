#pragma once

#include <string>
#include <string_view>

namespace refold {

// One member, or one frame.
std::string Gzip(std::string_view bytes);
std::string Zstd(std::string_view bytes);

}  // namespace refold
