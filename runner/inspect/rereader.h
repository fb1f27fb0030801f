#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runner/engine/segment_mapper.h"
#include "runner/engine/source.h"
#include "runner/inspect/inspect.h"

namespace refold {

// Finds the records behind stored segments, by reading and mapping just those segments again. A
// script is never run: what it wrote belongs to no one line, so its file is named instead.
class Rereader {
 public:
  struct Found {
    uint64_t line = 0;   // in the file, from 1; 0 if it belongs to no one line
    uint64_t emits = 0;  // that matched
    std::string text;    // enough for an excerpt
    std::string rejection;
  };
  using Keys = std::span<const KeyRange>;
  struct Search {
    // It finds the records that gave one of these keys or, if there are none, the bad records.
    Keys keys;
    std::function<bool(const SegmentRow& segment)> wants;
    Table& table;
    std::function<std::vector<Cell>(const FileRow& file, const Found& found)> make_row;
  };

  Rereader(const Inspection& inspection, const Catalog& catalog);
  ~Rereader();

  // Goes through the segments that the search wants, in input order, until the table's page is
  // full.
  void Fill(const Search& search);

  SourceFile Describe(const FileRow& file) const;
  // Whether the file is no longer what the state was made from.
  bool HasChanged(const FileRow& file);
  // Says which of the files that were read have changed, and what that means for their records.
  void AddNotes(Sheet& sheet) const;
  uint64_t bytes_reread() const { return bytes_reread_; }

 private:
  class FileText;
  struct Worker;

  std::unique_ptr<OpenedFile> Open(const FileRow& file);
  bool Read(FileText& text, uint64_t offset, Worker& worker);
  void RereadFile(const std::shared_ptr<const FileRow>& row, const Search& search);
  void NameFile(const FileRow& file, const Search& search);
  void MapAndDeliver(const Search& search);

  const Inspection& inspection_;
  const Catalog& catalog_;
  const Job& job_;
  Sources sources_;
  std::vector<bool> listed_;  // by input
  std::vector<std::unique_ptr<Worker>> workers_;
  size_t busy_workers_ = 0;
  uint64_t bytes_reread_ = 0;
  // The files that have changed, each with why some of its records are missing, if any are.
  std::map<FileName, std::string> changed_;
};

}  // namespace refold
