#pragma once

#include <string_view>

#include "refold/buffer.h"
#include "storage/base/bytes.h"

namespace refold {

// To padded room. Returns the end.
template <Padding kPadded>
char* Copy(char* out, std::string_view text) {
  return kPadded == Padding::kPadded ? CopyPadded(out, text) : std::ranges::copy(text, out).out;
}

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
