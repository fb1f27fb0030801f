#include "runner/inspect/verify.h"

#include <fmt/core.h>

#include "runner/engine/dry_run.h"
#include "runner/engine/null_fields.h"
#include "runner/engine/updater.h"
#include "runner/inspect/decode.h"
#include "runner/inspect/inspect.h"
#include "runner/inspect/key_contents.h"
#include "storage/base/text.h"
#include "storage/checksums.h"
#include "storage/stream_rows.h"
#include "storage/temporary_folder.h"

namespace refold {
namespace {

constexpr uint64_t kMostFilesNamed = 20;

class Verifier {
 public:
  Verifier(const View& view, const Limits& limits, uint64_t most_keys, Monitor& monitor)
      : view_(view),
        limits_(limits),
        monitor_(monitor),
        sheet_(SheetAbout(view)),
        checks_(sheet_.AddTable("checks", {"check", "result", "detail"})),
        differences_(sheet_.AddTable("differences", {"key", "stored", "expected"},
                                     {.limit = most_keys, .memory_bytes = limits.sort_bytes})),
        changed_(sheet_.AddTable("changed_since", {"path", "change"}, {.limit = kMostFilesNamed})) {
    limits_.merge.check_stop = [&monitor] { monitor.CheckStop(); };
  }

  // Each check relies on those before it.
  Sheet Run() {
    if (!CheckChecksums()) return Damaged();
    catalog_ = Catalog(view_.snapshot());
    if (!CheckShuffle() || !CheckResults() || !CheckCounts()) return Damaged();
    if (!view_.spec_difference().empty()) {
      return Conclude("stale", fmt::format("the state is sound, but from before {}; `refold run` "
                                           "rebuilds it",
                                           view_.spec_difference()));
    }
    const bool agrees = CheckAgainstInputs();
    // Asked last, so that it covers all changes that the fresh run can have seen.
    const bool inputs_changed = ListChangedFiles();
    if (agrees) return Conclude("ok", "");
    const bool held = view_.head().held > 0 || fresh_run_held_;
    if (!inputs_changed && !held) return Damaged();
    return Conclude("stale", held ? "the state is sound, but files are held; `refold run` names "
                                    "them, and catches up once they are fixed"
                                  : "the state is sound, but the inputs have changed since its "
                                    "last update; `refold run` catches up");
  }

 private:
  Sheet Conclude(std::string_view verdict, const std::string& remedy) {
    sheet_.Add("verdict", Cell::Text(verdict))
        .Add("remedy", remedy.empty() ? Cell() : Cell::Text(remedy));
    if (!remedy.empty()) sheet_.Fail();
    return std::move(sheet_);
  }

  Sheet Damaged() {
    return Conclude("damaged",
                    "`refold run --rebuild` computes the state again from the inputs; or restore "
                    "a backup");
  }

  bool Record(std::string_view check, bool passed, const std::string& detail) {
    checks_.Add({Cell::Text(check), Cell::Text(passed ? "ok" : "failed"), Cell::Text(detail)});
    return passed;
  }

  bool CheckChecksums() {
    const ChecksumReport report =
        VerifyChecksums(view_.shards().databases(), limits_.merge.check_stop);
    for (const std::string& failure : report.failures) Record("checksums", false, failure);
    return report.failures.empty() &&
           Record("checksums", true,
                  fmt::format("the logs, and {} in {}", FormatBytes(report.bytes),
                              Counted(report.files, "table file")));
  }

  // Also counts the expected keys.
  bool Compare(std::string_view check, std::string_view standard, KeyContents& stored,
               KeyContents& expected) {
    expected_keys_ = 0;
    for (bool has_stored = stored.Next(), has_expected = expected.Next();
         has_stored || has_expected;) {
      monitor_.CheckStop();
      const int order = !has_stored ? 1 : !has_expected ? -1 : stored.key().compare(expected.key());
      if ((order != 0 || stored.content() != expected.content()) && differences_.Admit()) {
        const Cell nothing{{}, "(nothing)"};
        differences_.Add({KeyCell(order <= 0 ? stored.key() : expected.key()),
                          order <= 0 ? Cell::Text(stored.Describe()) : nothing,
                          order >= 0 ? Cell::Text(expected.Describe()) : nothing});
      }
      if (order <= 0) has_stored = stored.Next();
      if (order >= 0) has_expected = expected.Next();
      if (order >= 0) ++expected_keys_;
    }
    const uint64_t wrong = differences_.rows_met();
    return Record(check, wrong == 0,
                  fmt::format("{} {} {}", Counted(wrong == 0 ? expected_keys_ : wrong, "key"),
                              wrong == 0 ? "equal to" : "different from", standard));
  }

  bool CheckShuffle() {
    const ReducerTraits& reducer = view_.job().reducer;
    return Compare("shuffle", "the sum of the live runs",
                   *ContentsOfEntries(reducer, ShuffleEntries(view_, {})),
                   *ContentsOfEntries(
                       reducer, RunEntries(view_, catalog_, PlacementsOf(catalog_), {}, limits_)));
  }

  // A script is not asked key by key. The fresh run checks its rows and counters.
  bool IsScripted() const { return view_.job().reducer.feeding != ReducerTraits::Feeding::kOneKey; }

  bool CheckResults() {
    if (IsScripted()) {
      expected_keys_ = 0;
      for (const auto stored = ContentsOfResult(view_, limits_); stored->Next();) ++expected_keys_;
      return true;
    }
    return Compare("results", "what the reducer makes of the shuffle",
                   *ContentsOfResult(view_, limits_),
                   *ContentsOfReduction(view_, limits_, reduce_counters_));
  }

  bool CheckCounts() {
    Head sum{.keys = static_cast<int64_t>(expected_keys_), .counters = reduce_counters_};
    for (const auto& [id, placements] : PlacementsOf(catalog_)) {
      sum.AddSegment(catalog_.segment(id), placements);
    }
    if (IsScripted()) sum.counters = view_.head().counters;
    return CompareCounts("counts", "the files and results", sum);
  }

  bool CompareCounts(std::string_view check, std::string_view standard, const Head& expected) {
    const Head& stored = view_.head();
    bool agree = true;
    const auto compare = [&](std::string_view what, const Json& have, const Json& want) {
      if (have.text() == want.text()) return;
      agree = Record(
          check, false,
          fmt::format("{}: {} stored, but {} by {}", what, have.text(), want.text(), standard));
    };
    compare("keys", stored.keys, expected.keys);
    compare("records", stored.records, expected.records);
    compare("skipped records", stored.skipped, expected.skipped);
    compare("bytes", stored.bytes, expected.bytes);
    compare("counters", Json::ObjectOf(JobCounters(stored.counters)),
            Json::ObjectOf(JobCounters(expected.counters)));
    return agree &&
           Record(check, true,
                  fmt::format("records, keys and counters equal to those of {}", standard));
  }

  bool CheckAgainstInputs() {
    const Job& job = view_.job();
    const TemporaryFolder folder(StateFolder(job.state).ScratchFolder());
    const std::unique_ptr<JobStore> store = JobStore::TryLock(folder.path(), "refold verify");
    const UpdateReport report = Update(job, *store, {.limits = limits_}, monitor_);
    fresh_run_held_ = !report.held.empty();
    for (size_t i = 0; i < std::min<size_t>(report.held.size(), kMostFilesNamed); ++i) {
      sheet_.Note("the fresh run could not use " + report.held[i]);
    }
    const View fresh(std::make_shared<Job>(job), store->database());
    return Compare("inputs", "a fresh run", *ContentsOfResult(view_, limits_),
                   *ContentsOfResult(fresh, limits_)) &&
           CompareCounts("input counts", "a fresh run", fresh.head()) &&
           (ReadStreamSummary(view_.snapshot()).partitions ==
                ReadStreamSummary(fresh.snapshot()).partitions ||
            Record("order", false, "the rows come in another order than in a fresh run"));
  }

  bool ListChangedFiles() {
    for (const Preview::File& file : ChangedFiles(view_.job(), catalog_)) {
      if (changed_.Admit()) changed_.Add({Cell::Text(file.path), Cell::Text(file.reason)});
    }
    return changed_.rows_met() > 0;
  }

  const View& view_;
  Limits limits_;
  Monitor& monitor_;
  Sheet sheet_;
  Table& checks_;
  Table& differences_;
  Table& changed_;
  Catalog catalog_;
  Counters reduce_counters_;
  uint64_t expected_keys_ = 0;
  bool fresh_run_held_ = false;
};

}  // namespace

Sheet Verify(const View& view, const Limits& limits, uint64_t most_keys, Monitor& monitor) {
  return Verifier(view, limits, most_keys, monitor).Run();
}

}  // namespace refold
