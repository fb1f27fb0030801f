#include "runner/query/changes.h"

#include "refold/error.h"
#include "runner/engine/decimal_marks.h"
#include "runner/output/result_json.h"
#include "runner/output/row_assembler.h"
#include "storage/feed.h"

namespace refold {
namespace {

// The feed cannot stop at a row that the output would refuse, and must not hide it.
bool MayPass(const Job& job, std::span<const Value> cells, char mark) try {
  return job.output.where(cells, mark);
} catch (const Error&) {
  return true;
}

// The rows that pass `output.where`; `kept` holds them if that is not all.
std::string_view Filtered(const Job& job, char mark, std::string_view packed, Buffer& kept) {
  if (!job.output.where) return packed;
  kept.Clear();
  RowAssembler([&](std::span<const Value> cells, std::string_view row) {
    if (MayPass(job, cells, mark)) kept.Append(row);
  }).Add(packed);
  return kept.view();
}

}  // namespace

ChangeReader::ChangeReader(std::optional<uint64_t> since, const View* now)
    : generation_(since.value_or(now != nullptr ? now->head().generation : 0)),
      identity_(now != nullptr ? now->head().identity : "") {}

bool ChangeReader::IsBehind(const View& view) const {
  return view.head().generation != generation_ ||
         (!identity_.empty() && identity_ != view.head().identity);
}

bool ChangeReader::ReadSome(const View& view, const Sink& sink) {
  const Head& head = view.head();
  // After a rebuild the feed starts with a reset. A state that was made anew counts from 1 again.
  const bool is_other_state = !identity_.empty() && identity_ != head.identity;
  identity_ = head.identity;
  std::optional<UpdateRecord> record;
  if (generation_ < head.generation) record = ReadUpdateRecord(view.snapshot(), generation_ + 1);
  if (record && !record->reset && !is_other_state) return ReadChanges(view, sink);
  generation_ = record && record->reset ? generation_ + 1 : head.generation;
  bookmark_.clear();
  sink(Json::Object().Add("generation", generation_).Add("reset", true));
  return true;
}

bool ChangeReader::ReadChanges(const View& view, const Sink& sink) {
  const Job& job = view.job();
  const char mark = MarkOfTextCells(job, view.head().counters);
  RowsAsJson rows(job);
  Buffer old_kept;
  Buffer new_kept;
  ChangeCursor cursor(view.snapshot(), generation_ + 1, bookmark_);
  bookmark_.clear();
  for (Change change; bookmark_.empty() && cursor.Next(change); bookmark_ = cursor.Bookmark()) {
    const std::string_view old_rows = Filtered(job, mark, change.old_rows, old_kept);
    const std::string_view new_rows = Filtered(job, mark, change.new_rows, new_kept);
    if (old_rows == new_rows) continue;
    sink(Json::Object()
             .Add("generation", generation_ + 1)
             .Add("key", KeyAsJson(change.key, job.key().size()))
             .Add("old", rows.Format(old_rows))
             .Add("new", rows.Format(new_rows)));
  }
  if (bookmark_.empty()) ++generation_;
  return bookmark_.empty();
}

}  // namespace refold
