#pragma once

#include <span>
#include <string_view>

namespace refold {

struct PageFile {
  std::string_view name;
  std::string_view text;
};

// The status page: the files of page/, which the build embeds.
std::span<const PageFile> PageFiles();

}  // namespace refold
