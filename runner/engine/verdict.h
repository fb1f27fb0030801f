#pragma once

#include <map>
#include <string>

#include "runner/engine/file_reader.h"

namespace refold {

struct Verdict {
  FileRow row;
  std::string first_skipped;  // "path:line: reason"
  bool awaits_grace = false;
};

// Decides what a file contributes, and whether it is current, pending or held. A broken end is
// forgiven while the file `may_grow`.
Verdict Judge(const PlannedFile& file, const Reading& reading, const SourceFile& source,
              const Catalog& catalog, const std::map<SegmentId, BadRecord>& failures,
              bool may_grow);

}  // namespace refold
