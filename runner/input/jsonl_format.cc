#include <simdjson.h>

#include "runner/input/record_format.h"

namespace refold {

bool IsUtf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

}  // namespace refold
