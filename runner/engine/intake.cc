#include "runner/engine/intake.h"

#include <algorithm>
#include <thread>

#include "runner/engine/verdict.h"

namespace refold {
namespace {

constexpr int kMostLooks = 4;

class Taker {
 public:
  Taker(const Job& job, const Limits& limits, const IntakeOptions& options, Catalog& catalog,
        Monitor& monitor)
      : sources_(OpenSources(job)),
        setting_{job, sources_, catalog, limits, options.leave_open_line},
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
      ReadWhatChanged(plan, workers);
      Intake intake = Settle(plan);
      // A file that moved, or was missed, may now be listed under another name.
      if ((moved_ || !plan.missed.empty()) && look < kMostLooks) continue;
      if (grace_ends_at_ == 0 || !options_.wait_out_grace || waited_) return intake;
      WaitOutGrace();
    }
  }

 private:
  struct Known {
    Reading reading;
    bool had_its_grace = false;
  };

  void ReadWhatChanged(const Plan& plan, Workers& workers) {
    std::vector<const PlannedFile*> files;
    for (const PlannedFile& file : plan.files) {
      const auto known = readings_.find(file.name);
      if (known == readings_.end() || known->second.reading.stat != file.stat ||
          known->second.reading.end == Reading::End::kMoved) {
        files.push_back(&file);
      }
    }
    if (files.empty()) return;
    monitor_.Begin(Monitor::Stage::kMapping, BytesOf(files));
    MapResult result = workers.Map(setting_, files);
    for (SegmentRow& segment : result.segments) {
      catalog_.AddSegment(std::move(segment), result.is_stored);
    }
    for (size_t i = 0; i < files.size(); ++i) {
      readings_.insert_or_assign(readings_.end(), files[i]->name,
                                 Known{std::move(result.readings[i])});
    }
    failures_.merge(result.failures);
    work_.Add(result.work);
  }

  Verdict JudgeFile(const PlannedFile& file) {
    const Known& known = readings_.at(file.name);
    const Reading& reading = known.reading;
    const int64_t written_at =
        std::min({reading.stat.modified, reading.stat.changed, reading.opened_at});
    const int64_t grace_ends_at = written_at + std::chrono::nanoseconds(options_.grace).count();
    Verdict verdict =
        Judge(file, reading, sources_[file.name.input]->Describe(file.name.path), catalog_,
              failures_, !known.had_its_grace && reading.opened_at < grace_ends_at);
    if (verdict.awaits_grace) grace_ends_at_ = std::max(grace_ends_at_, grace_ends_at);
    moved_ = moved_ || reading.end == Reading::End::kMoved ||
             (verdict.row.state == FileRow::State::kHeld && HasChangedSince(file.name, reading));
    return verdict;
  }

  // A bad record ends a reading before the check for a rewrite, and may be a mix of two versions.
  bool HasChangedSince(const FileName& name, const Reading& reading) const {
    return !reading.segments.empty() &&
           sources_[name.input]->Stat(name.path).value_or(reading.stat) != reading.stat;
  }

  Intake Settle(Plan& plan) {
    moved_ = false;
    grace_ends_at_ = 0;
    Intake intake{.inputs = std::move(plan.inputs),
                  .work = work_,
                  .scan_nanos = scan_nanos_,
                  .notices = std::move(plan.notices)};
    FileCounts& counts = intake.counts;
    counts.removed = plan.removed.size();
    counts.unchanged = catalog_.files().size() - counts.removed;
    intake.changes_input = counts.removed > 0;
    bool told_of_skips = false;
    for (const PlannedFile& file : plan.files) {
      Verdict verdict = JudgeFile(file);
      const FileRow* before = file.same_path;
      const bool held = verdict.row.state == FileRow::State::kHeld;
      const bool differs = before != nullptr ? before->segments != verdict.row.segments
                                             : !held || !verdict.row.segments.empty();
      if (before != nullptr && !held && differs) --counts.unchanged;
      if (before == nullptr && held) ++counts.unchanged;
      if (!held && differs) ++(before == nullptr ? counts.added : counts.changed);
      intake.changes_input = intake.changes_input || differs;
      if (differs && !verdict.first_skipped.empty() && !std::exchange(told_of_skips, true)) {
        intake.notices.push_back("skipped a bad record at " + verdict.first_skipped);
      }
      if (before == nullptr || *before != verdict.row) {
        intake.edits.emplace_hint(intake.edits.end(), file.name, std::move(verdict.row));
      }
    }
    for (const FileRow* row : plan.removed) intake.edits[row->name].reset();
    CountHeld(intake);
    return intake;
  }

  // Held files count as that alone, whether or not they were tried this time.
  void CountHeld(Intake& intake) const {
    const auto is_held = [](const FileRow* file) {
      return file != nullptr && file->state == FileRow::State::kHeld;
    };
    intake.counts.held = catalog_.head().held;
    for (const auto& [name, file] : intake.edits) {
      if (file && is_held(&*file)) ++intake.counts.held;
      if (is_held(catalog_.FindFile(name))) --intake.counts.held;
    }
    intake.counts.unchanged -= intake.counts.held;
  }

  void WaitOutGrace() {
    while (NowNanos() < grace_ends_at_) {
      monitor_.CheckStop();
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    waited_ = true;
    for (auto& [name, known] : readings_) known.had_its_grace = true;
  }

  Sources sources_;
  FileReader::Setting setting_;
  const IntakeOptions& options_;
  Catalog& catalog_;
  Monitor& monitor_;
  std::map<FileName, Known> readings_;
  std::map<SegmentId, BadRecord> failures_;
  std::set<FileName> missed_;
  MapWork work_;
  int64_t scan_nanos_ = 0;
  bool moved_ = false;
  bool waited_ = false;
  int64_t grace_ends_at_ = 0;
};

}  // namespace

Intake TakeInInputs(const Job& job, const Limits& limits, const IntakeOptions& options,
                    const std::vector<InputMark>& marks, Workers& workers, Catalog& catalog,
                    Monitor& monitor) {
  return Taker(job, limits, options, catalog, monitor).Take(marks, workers);
}

}  // namespace refold
