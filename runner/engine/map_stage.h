#pragma once

#include <map>
#include <span>
#include <vector>

#include "runner/engine/file_reader.h"
#include "runner/engine/monitor.h"
#include "runner/engine/segment_store.h"

namespace refold {

struct MapWork {
  uint64_t bytes_read = 0;
  uint64_t bytes_mapped = 0;
  uint64_t records_mapped = 0;

  void Add(const MapWork& more);
  static void Fields(auto& self, auto&& visit) {
    visit(self.bytes_read, self.bytes_mapped, self.records_mapped);
  }
};

struct MapResult {
  std::vector<Reading> readings;     // by file
  std::vector<SegmentRow> segments;  // new
  std::map<SegmentId, BadRecord> failures;
  MapWork work;
  bool is_stored = true;  // the segments' rows are in the job's database

  static void Fields(auto& self, auto&& visit) {
    visit(self.readings, self.segments, self.failures, self.work);
  }
};

uint64_t BytesOf(std::span<const PlannedFile* const> files);

// Reads the files on all threads, and maps each segment that the catalog lacks.
MapResult MapFiles(const FileReader::Setting& setting, std::span<const PlannedFile* const> files,
                   SegmentStore& store, Monitor& monitor);

}  // namespace refold
