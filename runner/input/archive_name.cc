#include "runner/input/text_stream.h"

namespace refold {

std::string_view WithoutArchiveSuffix(std::string_view name) {
  for (const std::string_view suffix : {".gz", ".zst"}) {
    if (name.ends_with(suffix)) return name.substr(0, name.size() - suffix.size());
  }
  return name;
}

}  // namespace refold
