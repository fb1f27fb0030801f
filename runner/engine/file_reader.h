#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runner/engine/cutter.h"
#include "runner/engine/plan.h"
#include "runner/engine/segment_mapper.h"

namespace refold {

// What came of reading one file.
struct Reading {
  enum class End : uint8_t {
    kWhole,
    kOpenLine,   // a last line without an ending was left out, as asked
    kTruncated,  // it stops in the middle of an archive or a header
    kUnusable,
    kMoved,  // it was renamed, replaced or rewritten meanwhile
  };

  End end = End::kWhole;
  std::string problem;            // the cause and the fix
  bool problem_has_line = false;  // it is at the line after the segments
  FileStat stat;
  int64_t opened_at = 0;
  uint64_t preamble_bytes = 0;
  uint64_t preamble_lines = 0;
  std::vector<SegmentId> segments;
  bool is_one_segment = false;

  static void Fields(auto& self, auto&& visit) {
    visit(self.end, self.problem, self.problem_has_line, self.stat, self.opened_at,
          self.preamble_bytes, self.preamble_lines, self.segments, self.is_one_segment);
  }
};

// Reads one planned file, a segment at a time. Threads take turns.
class FileReader {
 public:
  struct Setting {
    const Job& job;
    const Sources& sources;
    const Catalog& catalog;
    const Limits& limits;
    std::function<bool(const FileName&, const FileStat&)> leave_open_line;
    size_t record_room = SIZE_MAX;  // in bytes
  };

  // `threads` have nothing else to map.
  FileReader(const Setting& setting, const PlannedFile& file, Reading& reading, size_t threads = 1);

  // The next segment; unless it is known, the caller gives it an id. Either way the caller adds
  // it to the reading. Nothing at the end, or once the reading has a problem.
  std::optional<Cutter::Cut> Next(SegmentMapper& mapper, Buffer& window);
  bool done() const { return done_; }
  // Whether the reading's problem is only a record past `record_room`.
  bool lacked_room() const { return lacked_room_; }

  const SourceFile& source_file() const { return source_file_; }
  const std::string& layout() const { return cutter_->layout(); }
  uint64_t bytes_read() const { return cutter_ ? cutter_->bytes_read() : 0; }

 private:
  bool Open(SegmentMapper& mapper, Buffer& window);
  bool LeaveOpenLine();
  Cutter::Cut CutWhole(Format& format, Buffer& window);
  bool WasRewritten();
  void Stop(Reading::End end, std::string problem = {}, bool has_line = false);

  const Setting& setting_;
  const PlannedFile& file_;
  Reading& reading_;
  size_t threads_;
  SourceFile source_file_;
  std::optional<FileRow> earlier_;
  std::unique_ptr<OpenedFile> opened_;
  std::optional<Cutter> cutter_;
  bool done_ = false;
  bool lacked_room_ = false;
};

}  // namespace refold
