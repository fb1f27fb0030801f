#include "runner/output/parallel_export.h"

#include <condition_variable>
#include <map>
#include <mutex>

#include "runner/engine/large_values.h"
#include "runner/output/row_formatter.h"
#include "runner/query/result_cursor.h"
#include "storage/base/parallel.h"
#include "storage/page_patch.h"
#include "storage/results.h"

namespace refold {
namespace {

// Where all threads get their rows.
struct SharedRows {
  Family family;
  Cursor cursor;
  size_t chunk_bytes;
  std::mutex mutex;
  uint64_t chunks = 0;
  bool cancelled = false;
};

// Whole keys, copied from the shared cursor. A key too large to copy keeps the cursor locked, and
// is read in turns.
class Chunk final : public StoredRows {
 public:
  explicit Chunk(SharedRows& shared) : shared_(shared), lock_(shared.mutex, std::defer_lock) {}

  bool Take() {
    lock_.lock();
    if (shared_.cancelled || !shared_.cursor.valid()) {
      lock_.unlock();
      return false;
    }
    number_ = shared_.chunks++;
    Fill();
    return true;
  }

  bool Next(std::string_view& key, std::string_view& value) override {
    if (unread_.done() && lock_) Fill();
    if (unread_.done()) return false;
    key = unread_.Sized();
    value = unread_.Sized();
    return true;
  }

  uint64_t number() const { return number_; }
  size_t bytes() const { return rows_.size(); }

  // For a ranked job, whose pages hold nothing but one small total per key.
  uint64_t CountOccurrences() const {
    uint64_t occurrences = 0;
    for (ByteReader rows(rows_.view()); !rows.done();) {
      rows.Sized();
      for (EntryReader page(PagePosition::StartOf(rows.Sized())); !page.done();) {
        page.Read();
        occurrences += static_cast<uint64_t>(page.count);
      }
    }
    return occurrences;
  }

 private:
  void Fill() {
    Cursor& cursor = shared_.cursor;
    rows_.Clear();
    bool between_keys = false;
    bool needs_patching = false;
    while (cursor.valid() && rows_.size() < shared_.chunk_bytes * (between_keys ? 1 : 2)) {
      AppendSized(rows_, cursor.key());
      AppendSized(rows_, cursor.value());
      const bool is_page = shared_.family == Family::kShuffle;
      const bool page_ends_key = is_page && PageEndsKey(cursor.value());
      needs_patching = needs_patching || (is_page && HasPatchesApart(cursor.value()));
      between_keys =
          !cursor.Next() || page_ends_key ||
          (shared_.family == Family::kResults && ResultRowKey::Parse(cursor.key()).piece == 0);
    }
    if (between_keys || !cursor.valid()) lock_.unlock();
    if (needs_patching) Patch();
    unread_ = ByteReader(rows_.view());
  }

  void Patch() {
    unpatched_.swap(rows_);
    rows_.Clear();
    for (ByteReader rows(unpatched_.view()); !rows.done();) {
      AppendSized(rows_, rows.Sized());
      AppendSized(rows_, Patched(rows.Sized()));
    }
  }

  SharedRows& shared_;
  std::unique_lock<std::mutex> lock_;
  uint64_t number_ = 0;
  Buffer rows_;
  Buffer unpatched_;
  ByteReader unread_;
};

// Lets numbered chunks do one thing each in order.
class Turns {
 public:
  // False if cancelled.
  bool Await(uint64_t chunk) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return turn_ == chunk || cancelled_; });
    return !cancelled_;
  }

  // Runs `last` in the chunk's turn and ends the turn. If that is not far off, it is left for the
  // thread that ends the turn before, so that this one can go on.
  void Finish(uint64_t chunk, uint64_t most_waiting, std::function<void()> last) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return chunk - turn_ <= most_waiting || cancelled_; });
    waiting_.emplace(chunk, std::move(last));
    if (chunk != turn_) return;
    for (auto next = waiting_.extract(turn_); next && !cancelled_; next = waiting_.extract(turn_)) {
      lock.unlock();
      next.mapped()();
      lock.lock();
      ++turn_;
      changed_.notify_all();
    }
  }

  void Cancel() {
    const std::lock_guard lock(mutex_);
    cancelled_ = true;
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t turn_ = 0;
  std::map<uint64_t, std::function<void()>> waiting_;
  bool cancelled_ = false;
};

class ParallelExport {
 public:
  ParallelExport(const View& view, const OutputSpec& output, const Limits& limits, Monitor& monitor,
                 const TextSink& sink)
      : view_(view),
        output_(output),
        limits_(limits),
        monitor_(monitor),
        sink_(sink),
        rows_{ResultFamily(view.job()), view.shards().Open(ResultFamily(view.job()), /*bulk=*/true),
              limits.export_chunk_bytes} {
    rows_.cursor.Seek("");
    rows_.cursor.LeavePatching();
  }

  void Work() {
    Chunk chunk(rows_);
    bool chunk_done = false;
    RowFormatter formatter(view_.job(), output_, /*positions=*/true, [&](Buffer& text) {
      monitor_.CheckStop();
      if (chunk_done) return Finish(chunk.number(), text);
      if (!writing_.Await(chunk.number())) throw Error("cancelled", Error::Kind::kInterrupted);
      sink_(text.view());
    });
    RowWriter rows([&](std::string_view packed) { formatter.Write(packed); });
    ResultCursor cursor(view_, limits_.group_bytes);
    while (chunk.Take()) {
      if (view_.job().reducer.ranking != ReducerTraits::Ranking::kNone) {
        formatter.set_rows_before(RowsBefore(chunk));
      }
      chunk_done = false;
      cursor.WriteAll(chunk, rows);
      rows.Flush();
      chunk_done = true;
      formatter.Flush();
      monitor_.done_bytes += chunk.bytes();
    }
  }

  void Cancel() {
    counting_.Cancel();
    writing_.Cancel();
    const std::lock_guard lock(rows_.mutex);
    rows_.cancelled = true;
  }

 private:
  uint64_t RowsBefore(Chunk& chunk) {
    const uint64_t occurrences = chunk.CountOccurrences();
    uint64_t before = 0;
    counting_.Finish(chunk.number(), 0,
                     [&] { before = std::exchange(positions_, positions_ + occurrences); });
    return before;
  }

  void Finish(uint64_t chunk, Buffer& text) {
    auto kept = std::make_shared<Buffer>(std::move(text));
    writing_.Finish(chunk, 2 * limits_.threads, [this, kept] {
      sink_(kept->view());
      const std::lock_guard lock(spare_mutex_);
      spare_.push_back(std::move(*kept));
    });
    const std::lock_guard lock(spare_mutex_);
    if (spare_.empty()) return;
    text = std::move(spare_.back());
    spare_.pop_back();
  }

  const View& view_;
  const OutputSpec& output_;
  const Limits& limits_;
  Monitor& monitor_;
  const TextSink& sink_;
  SharedRows rows_;
  Turns counting_;
  uint64_t positions_ = 0;
  Turns writing_;
  std::mutex spare_mutex_;
  std::vector<Buffer> spare_;
};

}  // namespace

void ExportInParallel(const View& view, const OutputSpec& output, const Limits& limits,
                      Monitor& monitor, const TextSink& sink) {
  Limits fitting = limits;
  fitting.MakeRoomForValue(LargestValue(view.head().counters));
  ParallelExport work(view, output, fitting, monitor, sink);
  RunOnThreads(
      fitting.threads, [&] { work.Work(); }, [&] { work.Cancel(); });
}

}  // namespace refold
