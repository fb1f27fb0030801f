#pragma once

#include <string>
#include <vector>

#include "runner/engine/map_stage.h"
#include "runner/shards/round.h"

namespace refold {

// Cuts, hashes and maps some files. The round's common note holds the segments that are known.
struct MapTask {
  // A PlannedFile without its pointers.
  struct Item {
    FileName name;
    FileStat stat;
    std::string problem;
    std::vector<FileRow> earlier;  // none, or what it probably starts with

    static Item Of(const PlannedFile& file);
    static void Fields(auto& self, auto&& visit) {
      visit(self.name, self.stat, self.problem, self.earlier);
    }
  };

  std::vector<Item> files;
  // The tasks of a round take turns at the segment ids, which keeps them dense.
  SegmentId first_id = 0;
  uint64_t id_step = 1;

  static void Fields(auto& self, auto&& visit) { visit(self.files, self.first_id, self.id_step); }
};

struct MapTaskResult {
  MapResult mapped;
  std::vector<std::string> run_files;

  static void Fields(auto& self, auto&& visit) { visit(self.mapped, self.run_files); }
};

// A FileReader::Setting, but for the catalog.
struct MapTaskSetting {
  const Job& job;
  const Sources& sources;
  const Limits& limits;
  decltype(FileReader::Setting::leave_open_line) leave_open_line;
};

void RunMapTask(const Round& round, size_t number, const MapTaskSetting& setting, Monitor& monitor);

}  // namespace refold
