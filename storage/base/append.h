#pragma once

#include <string_view>

#include "refold/buffer.h"

namespace refold {

inline void AppendPadded(Buffer& out, std::string_view padded) {
  out.SetEnd(CopyPadded(out.Reserve(padded.size()), padded));
}

// With \t, \n and \r spelled out, since they would make two fields or two lines of one.
inline void AppendTsvEscaped(Buffer& out, std::string_view text) {
  for (const char c : text) {
    const size_t special = c > '\r' ? std::string_view::npos : std::string_view("\t\n\r").find(c);
    if (special != std::string_view::npos) out.Append('\\');
    out.Append(special != std::string_view::npos ? "tnr"[special] : c);
  }
}

}  // namespace refold
