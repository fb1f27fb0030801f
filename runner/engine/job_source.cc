#include "runner/engine/job_source.h"

#include <fmt/core.h>

#include <map>
#include <mutex>
#include <set>

#include "runner/engine/decimal_marks.h"
#include "runner/engine/range_splitter.h"
#include "runner/input/upstream_rows.h"
#include "storage/base/text.h"
#include "storage/feed.h"

namespace refold {
namespace {

constexpr size_t kRangeMemoryBytes = size_t{1} << 20;
constexpr uint64_t kMostRanges = 32768;
// It sorts after every range. A held "file" of this name stands for the upstream's held files.
constexpr std::string_view kIncomplete = kEndBound;

// The time tells a commit from one that a copy of the same state made instead. When the mark
// changes, all rows are read anew.
std::string CommitName(const Head& head, int64_t committed_at) {
  return fmt::format("{} {}{}", head.identity, committed_at,
                     HasEitherMark(head.counters) ? " ," : "");
}

// The packed rows of one range after another.
class RangeRows {
 public:
  explicit RangeRows(const View& view) : view_(view), bytes_(view.scratch(kRangeMemoryBytes)) {}

  void Load(const KeyRange& range) {
    bytes_.Clear();
    pieces_.clear();
    next_piece_ = 0;
    if (cursor_) {
      cursor_->Seek(range);
    } else {
      cursor_.emplace(view_, range);
    }
    while (cursor_->NextKey()) cursor_->WriteRows(writer_);
    writer_.Flush();
  }

  // Empty at the end.
  std::string_view NextPiece() {
    return next_piece_ < pieces_.size() ? bytes_.Read(pieces_[next_piece_++], buffer_) : "";
  }

 private:
  const View& view_;
  std::optional<ResultCursor> cursor_;
  RowWriter writer_{[this](std::string_view packed) { pieces_.push_back(bytes_.Append(packed)); }};
  SpillBuffer bytes_;
  std::vector<SpillBuffer::Piece> pieces_;
  size_t next_piece_ = 0;
  Buffer buffer_;
};

// Making a cursor and a reducer costs as much as reading a range, so threads borrow them.
class Upstream {
 public:
  explicit Upstream(std::shared_ptr<const View> view) : view_(std::move(view)) {}

  const View& view() const { return *view_; }

  std::unique_ptr<RangeRows> Borrow() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return std::make_unique<RangeRows>(*view_);
    std::unique_ptr<RangeRows> rows = std::move(idle_.back());
    idle_.pop_back();
    return rows;
  }

  void Return(std::unique_ptr<RangeRows> rows) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(rows));
  }

 private:
  std::shared_ptr<const View> view_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<RangeRows>> idle_;
};

class RangeText final : public TextStream {
 public:
  RangeText(Upstream& upstream, const KeyRange& range)
      : upstream_(upstream), rows_(upstream.Borrow()) {
    rows_->Load(range);
    if (HasEitherMark(upstream.view().head().counters)) unread_ = kEitherMarkPreamble;
  }

  size_t Read(char* out, size_t size) override { return Take(out, size); }
  uint64_t Skip(uint64_t size) override { return Take(nullptr, size); }
  uint64_t bytes_read() const override { return taken_; }

 private:
  size_t Take(char* out, size_t size) {
    size_t done = 0;
    while (done < size && rows_ != nullptr) {
      if (unread_.empty()) unread_ = rows_->NextPiece();
      if (unread_.empty()) upstream_.Return(std::exchange(rows_, nullptr));
      const size_t count = std::min(size - done, unread_.size());
      if (out != nullptr) unread_.copy(out + done, count);
      unread_.remove_prefix(count);
      done += count;
    }
    taken_ += done;
    return done;
  }

  Upstream& upstream_;
  std::unique_ptr<RangeRows> rows_;  // until the end
  std::string_view unread_;
  uint64_t taken_ = 0;
};

class OpenedRange final : public OpenedFile {
 public:
  OpenedRange(Upstream& upstream, KeyRange range, const FileStat& stat)
      : upstream_(upstream), range_(std::move(range)), stat_(stat) {}

  FileStat Stat() const override { return stat_; }
  std::unique_ptr<TextStream> Text(uint64_t /*size*/) const override {
    return std::make_unique<RangeText>(upstream_, range_);
  }

 private:
  Upstream& upstream_;
  KeyRange range_;
  FileStat stat_;
};

class JobSource final : public Source {
 public:
  JobSource(std::shared_ptr<const Job> job, uint32_t input, const Limits& limits)
      : job_(std::move(job)),
        input_(input),
        // They leave room for other inputs, and to be split.
        most_ranges_(std::clamp<uint64_t>(limits.most_file_bytes / Limits::BytesForFiles(8, 0), 1,
                                          kMostRanges)) {}

  Listing List(const Catalog& catalog, InputMark& mark) override {
    upstream_ = std::make_unique<Upstream>(View::Open(job_));
    const Head& head = upstream_->view().head();
    if (head.fingerprint != job_->fingerprint) {
      throw Error(
          fmt::format("the input job {} has changed and is not rebuilt yet; `refold run` does that",
                      Printable(job_->name)));
    }
    ListRanges(catalog.FilesOf(input_), mark);
    mark = {.files = ranges_.size(),
            .upstream_state = CommitName(head, head.committed_at),
            .upstream_generation = head.generation};
    Listing listing{.files = ranges_};
    if (head.held > 0) {
      listing.unreadable.push_back(
          {std::string(kIncomplete),
           fmt::format("this input is incomplete, with {} held; fix that job first",
                       Counted(head.held, "file"))});
    }
    return listing;
  }

  std::optional<FileStat> Stat(const std::string& /*path*/) const override { return {}; }

  // After List.
  std::unique_ptr<OpenedFile> Open(const std::string& path) const override {
    const auto range = std::ranges::lower_bound(ranges_, path, {}, &ListedFile::path);
    if (range == ranges_.end() || range->path != path) return nullptr;
    KeyRange keys{path};
    if (range + 1 != ranges_.end()) keys.to = range[1].path;
    return std::make_unique<OpenedRange>(*upstream_, std::move(keys), range->stat);
  }

  bool UndoSplit(const std::string& path) override {
    const auto whole = split_from_.find(path);
    if (whole == split_from_.end()) return false;
    kept_whole_.insert(whole->second);
    return true;
  }

  SourceFile Describe(const std::string& path) const override {
    std::string name = "job " + job_->name;
    if (path.empty() || path == kIncomplete) return {job_->name, name};
    name += ", rows from";
    Value part;
    for (KeyReader key(path); key.Next(part);) name += ' ' + Quoted(part.text);
    return {job_->name, name};
  }

 private:
  void ListRanges(std::span<const PackedFile> known, const InputMark& mark) {
    if (!known.empty() && known.back().name().path == kIncomplete) {
      known = known.first(known.size() - 1);
    }
    RangeSplitter splitter(upstream_->view(), most_ranges_);
    ranges_.clear();
    split_from_.clear();
    if (known.empty()) {
      Relist({}, splitter);
      // With no last good rows to keep, each stands by itself.
      return split_from_.clear();
    }
    ranges_.reserve(known.size());
    std::vector<bool> changed(known.size());
    if (!MarkChanged(mark, known, changed)) changed.assign(known.size(), true);
    for (size_t i = 0; i < known.size(); ++i) {
      std::string from(known[i].name().path);
      if (changed[i]) {
        const std::string_view to = i + 1 < known.size() ? known[i + 1].name().path : kEndBound;
        Relist({std::move(from), std::string(to)}, splitter);
      } else {
        ranges_.push_back({std::move(from), known[i].status().stat});
      }
    }
  }

  // False if the feed does not reach back to `mark`.
  bool MarkChanged(const InputMark& mark, std::span<const PackedFile> ranges,
                   std::vector<bool>& changed) const {
    const View& view = upstream_->view();
    const Head& head = view.head();
    if (mark.upstream_state == CommitName(head, head.committed_at)) return true;
    const std::optional<UpdateRecord> last =
        ReadUpdateRecord(view.snapshot(), mark.upstream_generation);
    if (!last || mark.upstream_state != CommitName(head, last->committed_at)) return false;
    for (uint64_t generation = mark.upstream_generation + 1; generation <= head.generation;
         ++generation) {
      const std::optional<UpdateRecord> record = ReadUpdateRecord(view.snapshot(), generation);
      if (!record || record->reset) return false;
      Change change;
      for (ChangeCursor changes(view.snapshot(), generation); changes.Next(change);) {
        const auto after = std::ranges::partition_point(
            ranges, [&](const PackedFile& range) { return range.name().path <= change.key; });
        changed[static_cast<size_t>(after - ranges.begin()) - 1] = true;
      }
    }
    return true;
  }

  // Lists a range with a new stat. One that has grown is split, and one that is empty is left to
  // the range before it.
  void Relist(const KeyRange& range, RangeSplitter& splitter) {
    const Head& head = upstream_->view().head();
    std::vector<RangeSplitter::Part> parts = splitter.Split(range);
    for (; parts.size() > 1 && kept_whole_.contains(range.from); parts.pop_back()) {
      parts.front().stored_bytes += parts.back().stored_bytes;
    }
    for (const RangeSplitter::Part& part : parts) {
      if (parts.size() > 1) split_from_[part.from] = range.from;
      if (part.stored_bytes == 0 && !part.from.empty()) continue;
      // Its size tells it from a range of this generation that ends elsewhere.
      ranges_.push_back({part.from,
                         {.inode = Hash64(part.from),
                          .size = part.stored_bytes,
                          .modified = head.committed_at,
                          .changed = static_cast<int64_t>(head.generation),
                          .mode = static_cast<uint32_t>(Hash64(head.identity))}});
    }
  }

  std::shared_ptr<const Job> job_;
  uint32_t input_;
  uint64_t most_ranges_;
  std::unique_ptr<Upstream> upstream_;
  std::vector<ListedFile> ranges_;
  std::map<std::string, std::string> split_from_;  // in the last listing
  std::set<std::string> kept_whole_;
};

}  // namespace

std::unique_ptr<Source> MakeJobSource(std::shared_ptr<const Job> upstream, uint32_t input,
                                      const Limits& limits) {
  return std::make_unique<JobSource>(std::move(upstream), input, limits);
}

}  // namespace refold
