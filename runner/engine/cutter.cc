#include "runner/engine/cutter.h"

#include <algorithm>

#include "storage/base/byte_scanner.h"
#include "storage/base/text.h"

namespace refold {
namespace {

constexpr size_t kFirstLookBytes = 4096;
constexpr size_t kReadBytes = size_t{1} << 20;
// Repetitive text offers a false start at every line; each costs hashing a segment.
constexpr int kMostMisses = 8;
constexpr size_t kLeastJoined = 16;
// A segment is small below this part of a full one.
constexpr size_t kSmallPart = 16;
constexpr ByteSet kLineEnds("\n\r");

uint64_t OpeningOf(std::string_view text) {
  return Hash64(text.substr(0, SegmentRow::kOpeningBytes));
}

// Every append adds a segment. Returns how many at the end to map again as one: enough of them,
// and together much larger than the first, so that a byte is mapped a logarithmic number of times.
size_t TailToJoin(std::span<const SegmentId> segments, const Catalog& catalog,
                  size_t segment_bytes) {
  size_t joined = 0;
  uint64_t later_bytes = 0;
  for (size_t count = 1; count <= segments.size() && later_bytes < segment_bytes; ++count) {
    const uint64_t bytes = catalog.segment(segments[segments.size() - count]).bytes;
    if (bytes >= segment_bytes / kSmallPart) break;
    if (count >= kLeastJoined && 4 * bytes <= later_bytes) joined = count;
    later_bytes += bytes;
  }
  return joined;
}

}  // namespace

RecordTooLong::RecordTooLong()
    : Error("a record is longer than the limit of " + FormatBytes(kMaxRecordBytes) +
            "; look for a missing line ending or an unclosed quote, or list the file in "
            "input.exclude") {}

NoRoomForRecord::NoRoomForRecord(size_t room)
    : Error("a record is longer than the " + FormatBytes(room) +
            " that --memory has room for; "
            "raise that, or look for a missing line ending or an unclosed quote") {}

Cutter::Cutter(const OpenedFile& file, uint64_t size, const Catalog& catalog, size_t segment_bytes,
               size_t threads)
    : file_(file),
      size_(size),
      catalog_(catalog),
      segment_bytes_(segment_bytes),
      idle_threads_(threads),
      text_(file.Text(size)) {}

std::string_view Cutter::Fill(Buffer& window, size_t bytes) {
  while (window.size() < bytes && !at_end_) {
    const size_t wanted = std::min(bytes - window.size(), kReadBytes);
    const size_t got = text_->Read(window.Reserve(wanted), wanted);
    window.Truncate(window.size() + got);
    at_end_ = got < wanted;
  }
  return window.view();
}

// For a record that does not end within `look` bytes.
size_t Cutter::LookFurther(size_t look, size_t wanted) const {
  if (look > record_room_) throw NoRoomForRecord(record_room_);
  return wanted > record_room_ ? record_room_ + 1 : wanted;
}

void Cutter::Consume(Buffer& window, size_t bytes, const Digest& digest) {
  carry_.Clear();
  carry_.Append(window.view().substr(bytes));
  pieces_.push_back({bytes, digest});
}

Preamble Cutter::ReadPreamble(Format& format, Buffer& window) {
  window.Clear();
  for (size_t look = kFirstLookBytes;;
       look = LookFurther(look, std::min(4 * look, kMaxRecordBytes + kFirstLookBytes))) {
    const std::string_view start = Fill(window, look);
    if (std::optional<Preamble> preamble = format.ReadPreamble(start, at_end_)) {
      layout_ = preamble->layout;
      Consume(window, preamble->bytes, DigestOf(start.substr(0, preamble->bytes)));
      return *std::move(preamble);
    }
    if (look > kMaxRecordBytes) throw RecordTooLong();
  }
}

void Cutter::Expect(std::string_view context, const FileRow* earlier, bool grew) {
  context_ = Hash64(NumericKey(context.size()).append(context).append(layout_));
  if (earlier == nullptr) return;
  expected_ = earlier->segments;
  const size_t joined = grew ? TailToJoin(expected_, catalog_, segment_bytes_) : 0;
  expected_ = expected_.first(expected_.size() - joined);
  joining_tail_ = joined > 0;
}

std::span<const SegmentId> Cutter::SkipExpected() {
  std::span<const SegmentId> skipped = expected_;
  if (!skipped.empty() && catalog_.segment(skipped.back()).unterminated) {
    skipped = skipped.first(skipped.size() - 1);
  }
  if (skipped.empty()) return {};
  uint64_t bytes = pieces_.front().bytes;
  for (const SegmentId id : skipped) bytes += catalog_.segment(id).bytes;

  // One cheap check catches a file that was truncated or rewritten after all.
  const SegmentRow last = catalog_.segment(skipped.back());
  std::unique_ptr<TextStream> text = file_.Text(size_);
  std::string opening(std::min<size_t>(last.bytes, SegmentRow::kOpeningBytes), '\0');
  const uint64_t before = bytes - last.bytes;
  const uint64_t after = last.bytes - opening.size();
  if (last.context != context_ || text->Skip(before) != before ||
      text->Read(opening.data(), opening.size()) != opening.size() ||
      OpeningOf(opening) != last.opening || text->Skip(after) != after) {
    other_bytes_read_ += text->bytes_read();
    return {};
  }
  other_bytes_read_ += std::exchange(text_, std::move(text))->bytes_read();
  carry_.Clear();
  at_end_ = false;
  pieces_.clear();
  expected_ = expected_.subspan(skipped.size());
  return skipped;
}

bool Cutter::MatchesAt(Buffer& window, size_t offset, const SegmentRow& segment) {
  if (segment.context != context_) return false;
  const size_t opening_bytes = std::min<size_t>(segment.bytes, SegmentRow::kOpeningBytes);
  if (OpeningOf(Fill(window, offset + opening_bytes).substr(offset, opening_bytes)) !=
      segment.opening) {
    return false;
  }
  // A larger one is cut anew, which tells whether its records fit.
  if (segment.bytes > std::max(record_room_, Limits::kMostSegmentBytes + 1)) return false;
  const std::string_view text = Fill(window, offset + segment.bytes + 1).substr(offset);
  if (text.size() < segment.bytes) return false;
  if (text.size() > segment.bytes &&
      (segment.unterminated || text.substr(segment.bytes - 1, 2) == "\r\n"))
    return false;
  if (DigestOf(text.substr(0, segment.bytes)) == segment.digest) return true;
  --misses_left_;
  return false;
}

std::optional<SegmentRow> Cutter::FindKnown(Buffer& window, size_t offset) {
  const uint64_t opening =
      OpeningOf(Fill(window, offset + SegmentRow::kOpeningBytes).substr(offset));
  for (SegmentRow& segment : catalog_.segments().FindByOpening(context_, opening)) {
    if (MatchesAt(window, offset, segment)) return std::move(segment);
  }
  return {};
}

size_t Cutter::NextCutBytes(Buffer& window) {
  const size_t left = Fill(window, segment_bytes_ + 1).size();
  if (left > segment_bytes_) return segment_bytes_;
  const size_t parts = std::min(idle_threads_, left * kSmallPart / segment_bytes_);
  if (parts < 2) return segment_bytes_;
  idle_threads_ = parts - 1;
  return (left + parts - 1) / parts;
}

// 0 if all that is left is one record without an ending.
size_t Cutter::FindRecordEnd(Format& format, Buffer& window, size_t bytes) {
  for (size_t look = bytes;; look = LookFurther(look, std::min(2 * look, kMaxRecordBytes + 1))) {
    const std::string_view text = Fill(window, look + 1);
    const size_t end = format.WholeRecords(text.substr(0, look), layout_);
    if (end > 0) return text.substr(end - 1, 2) == "\r\n" ? end + 1 : end;
    if (look > kMaxRecordBytes && text.size() > kMaxRecordBytes) throw RecordTooLong();
    if (text.size() <= look) return 0;
  }
}

// After an edit, the stored segments resume at some line that no fixed cut would hit.
size_t Cutter::FindKnownStart(Format& format, Buffer& window, size_t limit) {
  for (size_t start = 0; misses_left_ > 0;) {
    // Looking may move the window, so each line gets a scanner of its own.
    start += ByteScanner(window.view().substr(start, limit - start), kLineEnds).Next() + 1;
    if (start >= limit) break;
    if (window.data()[start] == '\n' || !FindKnown(window, start)) continue;
    if (format.WholeRecords(window.view().substr(0, start), layout_) == start) return start;
    --misses_left_;
  }
  return limit;
}

std::optional<Cutter::Cut> Cutter::Next(Format& format, Buffer& window) {
  window.Clear();
  window.Append(carry_.view());
  if (Fill(window, 1).empty()) return {};
  misses_left_ = kMostMisses;

  std::optional<SegmentRow> known;
  if (!expected_.empty()) known = catalog_.segment(expected_.front());
  if (known && !MatchesAt(window, 0, *known)) known.reset();
  if (!known && (!joining_tail_ || !expected_.empty())) known = FindKnown(window, 0);
  if (known) {
    const auto position = std::ranges::find(expected_, known->id);
    follows_moved_segment_ = position == expected_.end();
    if (!follows_moved_segment_) expected_ = {position + 1, expected_.end()};
    Consume(window, known->bytes, known->digest);
    return Cut{.known = known->id};
  }

  size_t end = FindRecordEnd(format, window, NextCutBytes(window));
  if (end > 0 && (!expected_.empty() || follows_moved_segment_)) {
    end = FindKnownStart(format, window, end);
  }
  const std::string_view text = end > 0 ? window.view().substr(0, end) : window.view();
  Cut cut{.text = text};
  cut.segment = {.digest = DigestOf(text),
                 .context = context_,
                 .opening = OpeningOf(text),
                 .bytes = text.size(),
                 .unterminated = end == 0};
  cut.known = catalog_.segments().Find(context_, cut.segment.digest);
  Consume(window, text.size(), cut.segment.digest);
  return cut;
}

Cutter::Cut Cutter::Whole(Format& format, Buffer& window,
                          const std::function<bool()>& leave_open_line) {
  Digester digester;
  Cut cut{.segment = {.digest = digester.Finish(), .context = context_}};
  for (;;) {
    window.Clear();
    window.Append(carry_.view());
    if (Fill(window, 1).empty()) break;
    const size_t end = FindRecordEnd(format, window, segment_bytes_);
    const std::string_view text = end > 0 ? window.view().substr(0, end) : window.view();
    digester.Add(text);
    if (end == 0 && !catalog_.segments().Find(context_, digester.Finish()) && leave_open_line()) {
      break;
    }
    cut.segment.digest = digester.Finish();
    cut.segment.bytes += text.size();
    cut.segment.unterminated = end == 0;
    Consume(window, text.size(), DigestOf(text));
  }
  cut.known = catalog_.segments().Find(context_, cut.segment.digest);
  return cut;
}

bool Cutter::Reread(TextStream& text, const Piece& piece, Buffer& window) {
  window.Clear();
  window.Truncate(text.Read(window.Reserve(piece.bytes), piece.bytes));
  return DigestOf(window.view()) == piece.digest;
}

std::optional<std::string_view> Cutter::NextPiece(Buffer& window) {
  if (pieces_reread_ == 0) {
    other_bytes_read_ += std::exchange(text_, file_.Text(size_))->bytes_read();
    // The first piece is the preamble.
    if (!Reread(*text_, pieces_[pieces_reread_++], window)) return {};
  }
  if (pieces_reread_ == pieces_.size()) return "";
  if (!Reread(*text_, pieces_[pieces_reread_++], window)) return {};
  return window.view();
}

bool Cutter::StillMatches() {
  Buffer window;
  const std::unique_ptr<TextStream> text = file_.Text(size_);
  const bool matches = std::ranges::all_of(
      pieces_, [&](const Piece& piece) { return Reread(*text, piece, window); });
  other_bytes_read_ += text->bytes_read();
  return matches;
}

}  // namespace refold
