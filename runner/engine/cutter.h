#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runner/engine/segment_mapper.h"
#include "runner/engine/source.h"
#include "runner/input/format.h"
#include "storage/catalog.h"

namespace refold {

// A record that does not end within the limit.
class RecordTooLong : public Error {
 public:
  RecordTooLong();
};

// A record that is within the limit so far, but does not fit the memory.
class NoRoomForRecord : public Error {
 public:
  explicit NoRoomForRecord(size_t room);
};

// Cuts one file's text into segments. Wherever a stored segment's bytes recur it is used again, so
// an append, an edit, a rename and a rotation into gzip are one case. The rest is cut at a record
// end every `segment_bytes`, or sooner where a stored segment starts.
//
// Threads take turns: each lends its own Format and window for one call.
class Cutter {
 public:
  struct Cut {
    SegmentText text;    // in the window
    SegmentRow segment;  // without its id and what mapping finds
    std::optional<SegmentId> known;
  };

  // The end of the text is cut smaller, so that each of `threads` has a part to map.
  Cutter(const OpenedFile& file, uint64_t size, const Catalog& catalog, size_t segment_bytes,
         size_t threads = 1);

  void set_record_room(size_t bytes) { record_room_ = bytes; }

  // Call these first, in this order.
  Preamble ReadPreamble(Format& format, Buffer& window);
  // `context` stands for all that mapping depends on besides the text and the layout. `earlier`
  // is what the file probably starts with.
  void Expect(std::string_view context, const FileRow* earlier, bool grew);
  // Takes the user's word that those segments are still there, and returns them unread.
  std::span<const SegmentId> SkipExpected();

  std::optional<Cut> Next(Format& format, Buffer& window);
  // In place of Next: all the text as one segment, which is hashed but not kept. If it is new, and
  // its last line has no ending, `leave_open_line` may have that left out.
  Cut Whole(Format& format, Buffer& window, const std::function<bool()>& leave_open_line);
  // Then reads that segment again, a piece per call and then nothing. Absent if it has changed.
  std::optional<std::string_view> NextPiece(Buffer& window);

  bool at_end() const { return at_end_; }
  bool done() const { return at_end_ && carry_.empty(); }

  // Reads the file again: whether it still holds all that was cut.
  bool StillMatches();

  const std::string& layout() const { return layout_; }
  // SegmentRow::context, after Expect.
  uint64_t context() const { return context_; }
  uint64_t bytes_read() const { return other_bytes_read_ + text_->bytes_read(); }

 private:
  struct Piece {
    uint64_t bytes;
    Digest digest;
  };

  std::string_view Fill(Buffer& window, size_t bytes);
  size_t LookFurther(size_t look, size_t wanted) const;
  bool MatchesAt(Buffer& window, size_t offset, const SegmentRow& segment);
  std::optional<SegmentRow> FindKnown(Buffer& window, size_t offset);
  size_t NextCutBytes(Buffer& window);
  size_t FindRecordEnd(Format& format, Buffer& window, size_t bytes);
  size_t FindKnownStart(Format& format, Buffer& window, size_t limit);
  static bool Reread(TextStream& text, const Piece& piece, Buffer& window);
  void Consume(Buffer& window, size_t bytes, const Digest& digest);

  const OpenedFile& file_;
  uint64_t size_;
  const Catalog& catalog_;
  size_t segment_bytes_;
  size_t idle_threads_;
  size_t record_room_ = SIZE_MAX;
  std::unique_ptr<TextStream> text_;
  Buffer carry_;  // read, but not yet cut
  bool at_end_ = false;
  uint64_t other_bytes_read_ = 0;

  std::string layout_;
  uint64_t context_ = 0;
  std::span<const SegmentId> expected_;
  bool joining_tail_ = false;
  bool follows_moved_segment_ = false;
  int misses_left_ = 0;
  std::vector<Piece> pieces_;
  size_t pieces_reread_ = 0;
};

}  // namespace refold
