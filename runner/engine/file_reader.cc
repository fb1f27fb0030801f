#include "runner/engine/file_reader.h"

#include <algorithm>

namespace refold {

using End = Reading::End;

FileReader::FileReader(const Setting& setting, const PlannedFile& file, Reading& reading,
                       size_t threads)
    : setting_(setting),
      file_(file),
      reading_(reading),
      threads_(threads),
      source_file_(setting.sources[file.name.input]->Describe(file.name.path)) {
  reading_.stat = file.stat;
  reading_.is_one_segment = setting.job.inputs[file.name.input].mapper.whole_files;
}

void FileReader::Stop(End end, std::string problem, bool has_line) {
  reading_.end = end;
  reading_.problem = std::move(problem);
  reading_.problem_has_line = has_line;
  done_ = true;
}

bool FileReader::Open(SegmentMapper& mapper, Buffer& window) {
  if (!file_.problem.empty()) throw Error(file_.problem);
  const std::string context = mapper.ContextOf(file_.name.input, source_file_);
  reading_.opened_at = NowNanos();
  opened_ = setting_.sources[file_.name.input]->Open(file_.name.path);
  if (opened_) reading_.stat = opened_->Stat();
  if (!opened_ || !reading_.stat.SameFile(file_.stat)) {
    Stop(End::kMoved);
    return false;
  }

  cutter_.emplace(*opened_, reading_.stat.size, setting_.catalog, setting_.limits.segment_bytes,
                  threads_);
  cutter_->set_record_room(setting_.record_room);
  const Preamble preamble = cutter_->ReadPreamble(mapper.format(file_.name.input), window);
  reading_.preamble_bytes = preamble.bytes;
  reading_.preamble_lines = preamble.lines;
  if (!preamble.problem.empty()) {
    const bool may_grow =
        cutter_->at_end() && !window.view().ends_with('\n') && !window.view().ends_with('\r');
    Stop(may_grow ? End::kTruncated : End::kUnusable, preamble.problem, true);
    return false;
  }

  const FileRow* earlier =
      file_.earlier() != nullptr ? &earlier_.emplace(file_.earlier()->Unpack()) : nullptr;
  const bool same_file = earlier != nullptr && earlier->stat.SameFile(reading_.stat);
  cutter_->Expect(context, earlier, same_file && reading_.stat.size > earlier->stat.size);
  if (same_file && !reading_.is_one_segment && setting_.job.inputs[file_.name.input].append_only &&
      earlier->preamble_bytes == preamble.bytes) {
    std::ranges::copy(cutter_->SkipExpected(), std::back_inserter(reading_.segments));
  }
  return true;
}

// A file that is rewritten between two reads would give a mix that it never held. Growth is common
// and harmless, and only the bytes can tell the two apart.
bool FileReader::WasRewritten() {
  if (!cutter_) return false;
  const FileStat now = opened_->Stat();
  if (now == reading_.stat) return false;
  try {
    return now.size < reading_.stat.size || !cutter_->StillMatches();
  } catch (const Error&) {
    return true;
  }
}

bool FileReader::LeaveOpenLine() {
  if (!setting_.leave_open_line || !setting_.leave_open_line(file_.name, reading_.stat)) {
    return false;
  }
  Stop(End::kOpenLine, "the last line has no ending yet", true);
  return true;
}

// Only the digest tells whether the file must be mapped, so a new one is read twice.
Cutter::Cut FileReader::CutWhole(Format& format, Buffer& window) {
  Cutter::Cut cut = cutter_->Whole(format, window, [&] { return LeaveOpenLine(); });
  done_ = true;
  cut.text.next_piece = [this, &window] {
    const std::optional<std::string_view> piece = cutter_->NextPiece(window);
    if (piece) return *piece;
    Stop(End::kMoved);
    throw Error("it was rewritten while it was read");
  };
  return cut;
}

std::optional<Cutter::Cut> FileReader::Next(SegmentMapper& mapper, Buffer& window) {
  std::optional<Cutter::Cut> cut;
  try {
    const bool is_open = cutter_ || Open(mapper, window);
    if (is_open && reading_.is_one_segment) {
      cut = CutWhole(mapper.format(file_.name.input), window);
    } else if (is_open) {
      cut = cutter_->Next(mapper.format(file_.name.input), window);
      done_ = !cut || cutter_->done();
      if (cut && !cut->known && cut->segment.unterminated && LeaveOpenLine()) cut.reset();
    }
  } catch (const TruncatedArchive& error) {
    Stop(End::kTruncated, error.what());
  } catch (const RecordTooLong& error) {
    Stop(End::kUnusable, error.what(), true);
  } catch (const NoRoomForRecord& error) {
    lacked_room_ = true;
    Stop(End::kUnusable, error.what(), true);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::kFailure) throw;
    Stop(End::kUnusable, error.what());
  }
  if (!done_ || !WasRewritten()) return cut;
  Stop(End::kMoved);
  return {};
}

}  // namespace refold
