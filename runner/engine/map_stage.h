#pragma once

#include <map>
#include <span>
#include <vector>

#include "runner/engine/file_reader.h"
#include "runner/engine/monitor.h"

namespace refold {

struct MapWork {
  uint64_t bytes_read = 0;
  uint64_t bytes_mapped = 0;
  uint64_t records_mapped = 0;
};

struct MapResult {
  std::vector<Reading> readings;     // by file
  std::vector<SegmentRow> segments;  // new, and stored
  std::map<SegmentId, BadRecord> failures;
  MapWork work;
};

// Reads the files on all threads, and maps each segment that the catalog lacks. Runs are stored as
// they finish, so that an interrupted update resumes; nothing refers to them until a commit.
MapResult MapFiles(const FileReader::Setting& setting, std::span<const PlannedFile* const> files,
                   Database& database, Monitor& monitor);

}  // namespace refold
