#pragma once

#include <cstdint>
#include <string_view>

#include "refold/buffer.h"

namespace refold {

// What cell_events hands to dwell_time, under the key ([date,] imsi, slot).
//
// Layout: varint seconds_left | cell
// Time runs back from the slot's end, so that the reducer need not know the slots.
struct CellEvent {
  static constexpr std::string_view kValueName = "cell_event";

  uint32_t seconds_left = 0;
  std::string_view cell;

  void Encode(Buffer& out) const {
    AppendVarint(out, seconds_left);
    out.Append(cell);
  }

  static CellEvent Decode(std::string_view bytes) {
    ByteReader reader(bytes);
    const auto seconds = static_cast<uint32_t>(reader.Varint());
    return {seconds, reader.rest()};
  }
};

}  // namespace refold
