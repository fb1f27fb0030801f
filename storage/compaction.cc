#include <algorithm>
#include <span>

#include "storage/database_internals.h"

// Each family has two levels: recent files, which overlap, above a bottom of files that do not.
namespace refold {
namespace {

using Files = std::span<const rocksdb::SstFileMetaData>;

constexpr uint64_t kFileBytes = uint64_t{64} << 20;
constexpr uint64_t kSmallFileBytes = uint64_t{1} << 20;
constexpr size_t kSmallFilesMerged = 16;
constexpr size_t kMostLayers = 5;
// A seek asks every recent file, whatever its keys.
constexpr size_t kMostRecentFiles = 12;
constexpr uint64_t kMostPatchesPerPage = 3;
// Garbage that is not worth a compaction.
constexpr uint64_t kSlackBytes = uint64_t{64} << 10;

struct Choice {
  std::vector<std::string> files;
  int level = 1;

  void Add(Files more) {
    for (const rocksdb::SstFileMetaData& file : more) files.push_back(file.name);
  }
};

uint64_t BytesOf(Files files) {
  uint64_t bytes = 0;
  for (const rocksdb::SstFileMetaData& file : files) bytes += file.size;
  return bytes;
}

Choice Everything(const rocksdb::ColumnFamilyMetaData& family) {
  Choice choice;
  for (const rocksdb::LevelMetaData& level : family.levels) choice.Add(level.files);
  return choice;
}

// With the bottom files among their keys. There must be a recent file.
Choice AllRecent(const rocksdb::ColumnFamilyMetaData& family) {
  using File = rocksdb::SstFileMetaData;
  const Files recent = family.levels[0].files;
  const std::string& least = std::ranges::min_element(recent, {}, &File::smallestkey)->smallestkey;
  const std::string& greatest = std::ranges::max_element(recent, {}, &File::largestkey)->largestkey;
  Choice choice;
  choice.Add(recent);
  for (const File& file : family.levels[1].files) {
    if (file.largestkey >= least && file.smallestkey <= greatest) choice.files.push_back(file.name);
  }
  return choice;
}

// Deletions and patches are small, but leave garbage below them or slow down reads.
Choice Clutter(const Database::Internals& self, rocksdb::ColumnFamilyHandle* handle,
               const rocksdb::ColumnFamilyMetaData& family) {
  if (family.size <= kSlackBytes || family.levels[0].files.empty()) return {};
  // The metadata has these counts too, but only for files that happen to have been read.
  rocksdb::TablePropertiesCollection tables;
  self.Check(self.db->GetPropertiesOfAllTables(handle, &tables));
  uint64_t rows = 0;
  uint64_t deletions = 0;
  uint64_t patches = 0;
  for (const auto& [name, table] : tables) {
    rows += table->num_entries - table->num_deletions - table->num_merge_operands;
    deletions += table->num_deletions;
    patches += table->num_merge_operands;
  }
  if (2 * deletions <= rows && patches <= kMostPatchesPerPage * rows) return {};
  // They reach the bottom if a snapshot still needs what is below them.
  const auto is_clean = [&](const rocksdb::SstFileMetaData& file) {
    const auto table = tables.find(file.db_path + file.name);
    return table != tables.end() &&
           table->second->num_deletions + table->second->num_merge_operands == 0;
  };
  return std::ranges::all_of(family.levels[1].files, is_clean) ? AllRecent(family)
                                                               : Everything(family);
}

bool Overlap(const rocksdb::SstFileMetaData& a, const rocksdb::SstFileMetaData& b) {
  return a.smallestkey <= b.largestkey && b.smallestkey <= a.largestkey;
}

// Files that follow each other and do not overlap, as those of one commit, are one layer.
size_t CountLayers(Files recent) {
  size_t layers = 0;
  for (size_t start = 0, end = 0; start < recent.size(); start = end, ++layers) {
    const auto overlaps_next = [&](const auto& file) { return Overlap(file, recent[end]); };
    do {
      ++end;
    } while (end < recent.size() &&
             std::ranges::none_of(recent.subspan(start, end - start), overlaps_next));
  }
  return layers;
}

// If there are too many: the newer half, and the next as far as they are of a size.
Choice SimilarRecent(Files recent) {
  Choice choice{.level = 0};
  if (recent.size() < kMostRecentFiles && CountLayers(recent) < kMostLayers) return choice;
  size_t count = recent.size() / 2;
  while (count < recent.size() && recent[count].size <= BytesOf(recent.first(count))) ++count;
  choice.Add(recent.first(count));
  return choice;
}

Choice SmallNeighbours(Files bottom) {
  Choice choice;
  for (const rocksdb::SstFileMetaData& file : bottom) {
    if (file.size < kSmallFileBytes) {
      choice.files.push_back(file.name);
    } else if (choice.files.size() < kSmallFilesMerged) {
      choice.files.clear();
    } else {
      break;
    }
  }
  return choice.files.size() < kSmallFilesMerged ? Choice{} : choice;
}

Choice Choose(const rocksdb::ColumnFamilyMetaData& family, uint64_t database_bottom_bytes) {
  const rocksdb::LevelMetaData& recent = family.levels[0];
  const rocksdb::LevelMetaData& bottom = family.levels[1];
  // A family may be shadowed once over where that is little beside the whole database.
  const uint64_t allowed =
      std::clamp(database_bottom_bytes / 2, bottom.size / 2, bottom.size * 3 / 2);
  if (recent.size > allowed + kSlackBytes) return AllRecent(family);
  Choice similar = SimilarRecent(recent.files);
  return similar.files.empty() ? SmallNeighbours(bottom.files) : similar;
}

rocksdb::ColumnFamilyMetaData Describe(const Database::Internals& self,
                                       rocksdb::ColumnFamilyHandle* family) {
  rocksdb::ColumnFamilyMetaData metadata;
  self.db->GetColumnFamilyMetaData(family, &metadata);
  return metadata;
}

void Compact(Database::Internals& self, rocksdb::ColumnFamilyHandle* family, const Choice& choice) {
  if (choice.files.empty()) return;
  rocksdb::CompactionOptions options;
  options.compression = rocksdb::kDisableCompressionOption;
  if (choice.level > 0) options.output_file_size_limit = kFileBytes;
  const rocksdb::Status status = self.db->CompactFiles(options, family, choice.files, choice.level);
  if (self.compaction_gate) self.compaction_gate.unlock();
  self.Check(status);
}

}  // namespace

void Database::Flush() {
  const std::lock_guard gate(internals_->gate);
  internals_->Flush();
}

void Database::Maintain(uint64_t live_run_bytes) {
  Internals& self = *internals_;
  const std::lock_guard alone(self.compaction);
  {
    const std::lock_guard gate(self.gate);
    self.FlushIfDue();
  }
  if (UsageOf(Family::kRuns).bytes > live_run_bytes * 7 / 4 + kSmallFileBytes) {
    Flush();
    Compact(self, self.handle(Family::kRuns),
            Everything(Describe(self, self.handle(Family::kRuns))));
  }
  uint64_t bottom_bytes = 0;
  for (rocksdb::ColumnFamilyHandle* family : self.handles) {
    bottom_bytes += Describe(self, family).levels[1].size;
  }
  for (rocksdb::ColumnFamilyHandle* family : self.handles) {
    const rocksdb::ColumnFamilyMetaData files = Describe(self, family);
    const Choice clutter =
        family == self.handle(Family::kRuns) ? Choice() : Clutter(self, family, files);
    Compact(self, family, clutter.files.empty() ? Choose(files, bottom_bytes) : clutter);
  }
}

void Database::CompactAll() {
  Internals& self = *internals_;
  const std::lock_guard alone(self.compaction);
  Flush();
  for (rocksdb::ColumnFamilyHandle* family : self.handles) {
    Compact(self, family, Everything(Describe(self, family)));
  }
}

}  // namespace refold
