#pragma once

#include "runner/engine/limits.h"

namespace refold {

// So small that a few lines of input cross every boundary.
inline Limits TinyLimits() {
  Limits limits = Limits::For();
  limits.threads = 3;
  limits.files_at_once = 3;
  limits.segment_bytes = 400;
  limits.collector_bytes = 4096;
  limits.list_chunk_bytes = 12;
  limits.checkpoint_bytes = 2000;
  limits.page_bytes = 48;
  limits.logged_commit_bytes = 30'000;
  limits.group_bytes = 256;
  limits.sort_bytes = 1000;
  limits.export_chunk_bytes = 100;
  limits.merge = {.threads = 2, .fan_in = 9, .batch_bytes = 2000, .page_bytes = 40};
  limits.feed = {.bytes = 20'000, .generations = 8};
  return limits;
}

}  // namespace refold
