#include "runner/engine/verdict.h"

namespace refold {
namespace {

using End = Reading::End;
using State = FileRow::State;

// A rewrite within one tick of the file system's clock leaves the stat as it was, so a young stat
// proves nothing. Some file systems tick only every other second.
bool IsProof(const Reading& reading) {
  constexpr int64_t kSecond = 1'000'000'000;
  const int64_t tick = reading.stat.changed % kSecond == 0 ? 2 * kSecond : kSecond / 20;
  return reading.opened_at - reading.stat.changed > tick;
}

// The whole file or nothing: what it gave last time stays.
void KeepLastGood(const PlannedFile& file, FileRow& row) {
  row.spare = std::exchange(row.segments, {});
  if (file.predecessor == nullptr) return;
  FileRow last = file.predecessor->Unpack();
  row.segments = std::move(last.segments);
  row.preamble_bytes = last.preamble_bytes;
  row.preamble_lines = last.preamble_lines;
}

}  // namespace

Verdict Judge(const PlannedFile& file, const Reading& reading, const SourceFile& source,
              const Catalog& catalog, const std::map<SegmentId, BadRecord>& failures,
              bool may_grow) {
  Verdict verdict{{.name = file.name,
                   .stat = reading.stat,
                   .stat_is_proof = IsProof(reading),
                   .preamble_bytes = reading.preamble_bytes,
                   .preamble_lines = reading.preamble_lines}};
  FileRow& row = verdict.row;
  if (reading.end == End::kMoved) {
    row.stat = file.stat;
    row.state = State::kPending;
    row.problem = AtPlace(source, 0, "it kept changing while it was read");
    KeepLastGood(file, row);
    return verdict;
  }

  uint64_t line = reading.preamble_lines + 1;
  const auto describe = [&](const BadRecord& bad) {
    return AtPlace(source, bad.line == SegmentMapper::kNoLine ? 0 : line + bad.line, bad.reason);
  };
  for (const SegmentId id : reading.segments) {
    const SegmentRow segment = catalog.segment(id);
    const auto failure = failures.find(id);
    const bool failed = failure != failures.end();
    verdict.awaits_grace = may_grow && segment.unterminated && (failed || segment.skipped > 0);
    if (failed || verdict.awaits_grace) {
      row.problem = describe(failed ? failure->second : segment.first_skipped);
      row.state = verdict.awaits_grace ? State::kPending : State::kHeld;
      if (row.state == State::kHeld || reading.is_one_segment) KeepLastGood(file, row);
      return verdict;
    }
    if (segment.skipped > 0 && verdict.first_skipped.empty()) {
      verdict.first_skipped = describe(segment.first_skipped);
    }
    row.segments.push_back(id);
    line += segment.lines;
  }
  if (reading.end == End::kWhole) return verdict;

  row.problem = AtPlace(source, reading.problem_has_line ? line : 0, reading.problem);
  verdict.awaits_grace = may_grow && reading.end == End::kTruncated;
  row.state =
      verdict.awaits_grace || reading.end == End::kOpenLine ? State::kPending : State::kHeld;
  if (reading.end != End::kOpenLine) KeepLastGood(file, row);
  return verdict;
}

}  // namespace refold
