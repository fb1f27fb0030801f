#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "storage/catalog_rows.h"

// Carries runs from a map task to the shard tasks, each of which reads only its own part.
//
//   slots    per shard, where its index is: offset, size and hash, 8 bytes each
//   blocks   pages of one shard: segment id, PageInfo, sized page. A run ends at kEndBound.
//   indexes  per shard, the offset, size and hash of each of its blocks
namespace refold {

class RunFileWriter {
 public:
  // Holds about `memory_bytes` back, so that the blocks are few and large.
  RunFileWriter(const std::filesystem::path& path, size_t shards, size_t page_bytes,
                size_t memory_bytes);

  // Splits what `fill` adds into a run per shard, and marks those shards in `segment`.
  void AddRun(SegmentRow& segment, const std::function<void(PageBuilder&)>& fill);
  // Makes the file whole and durable.
  void Close();

 private:
  struct Part {
    Buffer unwritten;
    Buffer index;
  };

  void WriteBlocks();
  // Returns the place that it got.
  std::string Append(std::string_view bytes);

  File file_;
  uint64_t size_;
  size_t page_bytes_;
  size_t memory_bytes_;
  size_t unwritten_bytes_ = 0;
  std::vector<Part> parts_;
};

// Gives the pages of one shard, run after run.
using RunPageSink = std::function<void(SegmentId, const PageInfo&, std::string_view page)>;
void ReadRunFile(const std::filesystem::path& path, size_t shard, const RunPageSink& sink);

}  // namespace refold
