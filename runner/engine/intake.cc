#include "runner/engine/intake.h"

#include <algorithm>
#include <thread>

#include "runner/engine/verdict.h"

namespace refold {
namespace {

constexpr int kMostLooks = 4;

// What must have been read to make this row, which is current.
Reading ReadingOf(FileRow row) {
  return {.stat = row.stat,
          .opened_at = row.stat_is_proof ? NowNanos() : row.stat.changed,
          .preamble_bytes = row.preamble_bytes,
          .preamble_lines = row.preamble_lines,
          .segments = std::move(row.segments)};
}

class Taker {
 public:
  Taker(const Job& job, Limits& limits, const IntakeOptions& options, Catalog& catalog,
        Monitor& monitor)
      : sources_(OpenSources(job, limits)),
        setting_{job, sources_, catalog, limits, options.leave_open_line},
        limits_(limits),
        options_(options),
        catalog_(catalog),
        monitor_(monitor) {}

  Intake Take(const std::vector<InputMark>& marks, Workers& workers) {
    for (int look = 1;; ++look) {
      monitor_.Begin(Monitor::Stage::kScanning, 0);
      const int64_t started = NowNanos();
      Plan plan = PlanUpdate(sources_, catalog_, marks, look == 1 ? options_.written : std::nullopt,
                             missed_);
      missed_.insert(plan.missed.begin(), plan.missed.end());
      scan_nanos_ += NowNanos() - started;
      limits_.SetAsideForFiles(
          std::max(plan.listed_bytes,
                   Limits::BytesForFiles(catalog_.files().size(), catalog_.path_bytes())));
      Intake intake = CarryOut(plan, workers);
      // A file that moved, or was missed, may now be listed under another name.
      if ((!moved_ && plan.missed.empty()) || look >= kMostLooks) {
        if (grace_ends_at_ == 0 || !options_.wait_out_grace || waited_) return intake;
        WaitOutGrace();
      }
      last_edits_ = std::move(intake.edits);
    }
  }

 private:
  struct Known {
    Reading reading;
    bool had_its_grace = false;
  };

  // Call it in input order.
  std::optional<Known> Recall(const PlannedFile& file) {
    if (auto known = troubled_.extract(file.name)) {
      const Reading& reading = known.mapped().reading;
      if (reading.stat != file.stat || reading.end == Reading::End::kMoved) return {};
      return std::move(known.mapped());
    }
    const FileNameView name = FileNameView::Of(file.name);
    while (!last_edits_.empty() && last_edits_.front().name() < name) last_edits_.pop_front();
    if (last_edits_.empty() || last_edits_.front().name() != name || !last_edits_.front().after) {
      return {};
    }
    FileRow row = last_edits_.front().after.Unpack();
    if (row.stat != file.stat || row.state != FileRow::State::kCurrent) return {};
    return Known{ReadingOf(std::move(row)), /*had_its_grace=*/true};
  }

  // Reads and settles the first few files, and takes them off the plan.
  void TakeSome(std::deque<PlannedFile>& planned, Workers& workers, Intake& intake) {
    const size_t count = std::min(planned.size(), limits_.files_at_once);
    std::map<size_t, Known> recalled;
    std::vector<const PlannedFile*> unread;
    for (size_t i = 0; i < count; ++i) {
      if (std::optional<Known> known = Recall(planned[i])) {
        recalled.emplace(i, *std::move(known));
      } else {
        unread.push_back(&planned[i]);
      }
    }
    const SegmentId first_new = catalog_.segments().next_id();
    MapResult result = unread.empty() ? MapResult() : workers.Map(setting_, unread);
    catalog_.AddSegments(std::move(result.segments), result.is_stored);
    failures_.merge(result.failures);
    work_.Add(result.work);
    // A wrong spec can hold every file. Past a few, another look reads them again.
    const bool remembers = troubled_.size() <= limits_.files_at_once;
    auto reading = result.readings.begin();
    for (size_t i = 0; i < count; ++i, planned.pop_front()) {
      auto earlier = recalled.extract(i);
      Known known = earlier ? std::move(earlier.mapped()) : Known{std::move(*reading++)};
      const Verdict verdict = JudgeFile(planned.front(), known);
      Settle(planned.front(), verdict, intake);
      if (verdict.row.state != FileRow::State::kCurrent && (remembers || earlier)) {
        troubled_[planned.front().name] = std::move(known);
      }
    }
    if (!remembers) failures_.erase(failures_.lower_bound(first_new), failures_.end());
  }

  Verdict JudgeFile(const PlannedFile& file, const Known& known) {
    const Reading& reading = known.reading;
    const int64_t written_at =
        std::min({reading.stat.modified, reading.stat.changed, reading.opened_at});
    const int64_t grace_ends_at = written_at + std::chrono::nanoseconds(options_.grace).count();
    Verdict verdict =
        Judge(file, reading, sources_[file.name.input]->Describe(file.name.path), catalog_,
              failures_, !known.had_its_grace && reading.opened_at < grace_ends_at);
    if (verdict.awaits_grace) grace_ends_at_ = std::max(grace_ends_at_, grace_ends_at);
    const bool held = verdict.row.state == FileRow::State::kHeld;
    const bool unsplit = held && sources_[file.name.input]->UndoSplit(file.name.path);
    moved_ = moved_ || unsplit || reading.end == Reading::End::kMoved ||
             (held && HasChangedSince(file.name, reading));
    return verdict;
  }

  // A bad record ends a reading before the check for a rewrite, and may be a mix of two versions.
  bool HasChangedSince(const FileName& name, const Reading& reading) const {
    return !reading.segments.empty() &&
           sources_[name.input]->Stat(name.path).value_or(reading.stat) != reading.stat;
  }

  void Settle(const PlannedFile& file, const Verdict& verdict, Intake& intake) {
    FileCounts& counts = intake.counts;
    const PackedFile* before = file.same_path;
    const bool held = verdict.row.state == FileRow::State::kHeld;
    const bool differs = before != nullptr ? before->Unpack().segments != verdict.row.segments
                                           : !held || !verdict.row.segments.empty();
    if (before != nullptr && !held && differs) --counts.unchanged;
    if (before == nullptr && held) ++counts.unchanged;
    if (!held && differs) ++(before == nullptr ? counts.added : counts.changed);
    intake.changes_input = intake.changes_input || differs;
    if (differs && !verdict.first_skipped.empty() && !std::exchange(told_of_skips_, true)) {
      intake.notices.push_back("skipped a bad record at " + verdict.first_skipped);
    }
    PackedFile after(verdict.row);
    if (before == nullptr || before->bytes() != after.bytes()) {
      intake.edits.push_back({before, std::move(after)});
    }
  }

  Intake CarryOut(Plan& plan, Workers& workers) {
    moved_ = false;
    told_of_skips_ = false;
    grace_ends_at_ = 0;
    Intake intake{.inputs = std::move(plan.inputs),
                  .scan_nanos = scan_nanos_,
                  .notices = std::move(plan.notices)};
    intake.counts.removed = plan.removed.size();
    intake.counts.unchanged = catalog_.files().size() - plan.removed.size();
    intake.changes_input = !plan.removed.empty();

    uint64_t bytes = 0;
    for (const PlannedFile& file : plan.files) bytes += file.stat.size;
    if (!plan.files.empty()) monitor_.Begin(Monitor::Stage::kMapping, bytes);
    while (!plan.files.empty()) TakeSome(plan.files, workers, intake);
    intake.work = work_;

    FileEdits& edits = intake.edits;
    const std::ptrdiff_t read = std::ssize(edits);
    for (const PackedFile* row : plan.removed) edits.push_back({row});
    std::ranges::inplace_merge(edits, edits.begin() + read, {}, &FileEdit::name);
    CountHeld(intake);
    return intake;
  }

  // Held files count as that alone, whether or not they were tried this time.
  void CountHeld(Intake& intake) const {
    const auto is_held = [](const PackedFile& file) {
      return file.status().state == FileRow::State::kHeld;
    };
    intake.counts.held = catalog_.head().held;
    for (const FileEdit& edit : intake.edits) {
      if (edit.after && is_held(edit.after)) ++intake.counts.held;
      if (edit.before != nullptr && is_held(*edit.before)) --intake.counts.held;
    }
    intake.counts.unchanged -= intake.counts.held;
  }

  void WaitOutGrace() {
    while (NowNanos() < grace_ends_at_) {
      monitor_.CheckStop();
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    waited_ = true;
    for (auto& [name, known] : troubled_) known.had_its_grace = true;
  }

  Sources sources_;
  FileReader::Setting setting_;
  Limits& limits_;
  const IntakeOptions& options_;
  Catalog& catalog_;
  Monitor& monitor_;
  // What the looks before this one found, so that no file is read twice.
  std::map<FileName, Known> troubled_;
  FileEdits last_edits_;
  std::map<SegmentId, BadRecord> failures_;
  std::set<FileName> missed_;
  MapWork work_;
  int64_t scan_nanos_ = 0;
  bool told_of_skips_ = false;
  bool moved_ = false;
  bool waited_ = false;
  int64_t grace_ends_at_ = 0;
};

}  // namespace

Intake TakeInInputs(const Job& job, Limits& limits, const IntakeOptions& options,
                    const std::vector<InputMark>& marks, Workers& workers, Catalog& catalog,
                    Monitor& monitor) {
  return Taker(job, limits, options, catalog, monitor).Take(marks, workers);
}

}  // namespace refold
