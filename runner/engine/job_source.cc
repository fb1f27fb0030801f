#include "runner/engine/job_source.h"

#include <fmt/core.h>

#include <cmath>

#include "runner/input/upstream_rows.h"
#include "runner/output/row_assembler.h"
#include "runner/query/result_cursor.h"
#include "storage/base/text.h"
#include "storage/feed.h"

namespace refold {
namespace {

constexpr size_t kPieceBytes = size_t{64} << 10;
constexpr size_t kRangeMemoryBytes = size_t{1} << 20;
// For the progress bar only.
constexpr uint64_t kTypicalKeyBytes = 32;
// It sorts after every range. A held "file" of this name stands for the upstream's held files.
constexpr std::string_view kIncomplete = kEndBound;

// Short ranges make a change cheap, and many ranges make every update dear.
size_t KeysPerRange(int64_t keys) {
  return 1 + static_cast<size_t>(std::sqrt(static_cast<double>(keys)) / 8);
}

class RangeText final : public TextStream {
 public:
  RangeText(const View& view, const KeyRange& range) : bytes_(view.scratch(kRangeMemoryBytes)) {
    Buffer lines;
    const auto end_piece = [&] {
      if (!lines.empty()) pieces_.push_back(bytes_.Append(lines.view()));
      lines.Clear();
    };
    RowAssembler assembler([&](std::span<const Value> cells, std::string_view /*packed*/) {
      AppendUpstreamRow(lines, cells);
      if (lines.size() >= kPieceBytes) end_piece();
    });
    RowWriter rows([&](std::string_view packed) { assembler.Add(packed); });
    for (ResultCursor cursor(view, range); cursor.NextKey();) cursor.WriteRows(rows);
    rows.Flush();
    end_piece();
  }

  size_t Read(char* out, size_t size) override { return Take(out, size); }
  uint64_t Skip(uint64_t size) override { return Take(nullptr, size); }
  uint64_t bytes_read() const override { return taken_; }

 private:
  size_t Take(char* out, size_t size) {
    size_t done = 0;
    while (done < size && (!unread_.empty() || next_piece_ < pieces_.size())) {
      if (unread_.empty()) unread_ = bytes_.Read(pieces_[next_piece_++], buffer_);
      const size_t count = std::min(size - done, unread_.size());
      if (out != nullptr) unread_.copy(out + done, count);
      unread_.remove_prefix(count);
      done += count;
    }
    taken_ += done;
    return done;
  }

  SpillBuffer bytes_;
  std::vector<SpillBuffer::Piece> pieces_;
  size_t next_piece_ = 0;
  Buffer buffer_;
  std::string_view unread_;
  uint64_t taken_ = 0;
};

class OpenedRange final : public OpenedFile {
 public:
  OpenedRange(const View& view, KeyRange range, const FileStat& stat)
      : view_(view), range_(std::move(range)), stat_(stat) {}

  FileStat Stat() const override { return stat_; }
  std::unique_ptr<TextStream> Text(uint64_t /*size*/) const override {
    return std::make_unique<RangeText>(view_, range_);
  }

 private:
  const View& view_;
  KeyRange range_;
  FileStat stat_;
};

class JobSource final : public Source {
 public:
  JobSource(std::shared_ptr<const Job> upstream, uint32_t input)
      : upstream_(std::move(upstream)), input_(input) {}

  Listing List(const Catalog& catalog, InputMark& mark) override {
    view_ = View::Open(upstream_);
    const Head& head = view_->head();
    if (head.fingerprint != upstream_->fingerprint) {
      throw Error(
          fmt::format("the input job {} has changed and is not rebuilt yet; `refold run` does that",
                      Printable(upstream_->name)));
    }
    std::vector<ListedFile> known;
    for (auto file = catalog.files().lower_bound({input_, ""}),
              end = catalog.files().lower_bound({input_, std::string(kIncomplete)});
         file != end; ++file) {
      known.push_back({file->first.path, file->second.stat});
    }
    std::vector<bool> changed(known.size());
    if (known.empty() || !MarkChanged(mark, known, changed)) {
      if (known.empty()) known.emplace_back();
      changed.assign(known.size(), true);
    }
    ranges_.clear();
    for (size_t i = 0; i < known.size(); ++i) {
      changed[i] ? Relist(RangeAt(known, i)) : ranges_.push_back(known[i]);
    }

    mark = {.files = ranges_.size(),
            .upstream_state = head.identity,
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
    return std::make_unique<OpenedRange>(
        *view_, RangeAt(ranges_, static_cast<size_t>(range - ranges_.begin())), range->stat);
  }

  SourceFile Describe(const std::string& path) const override {
    std::string name = "job " + upstream_->name;
    if (path.empty() || path == kIncomplete) return {upstream_->name, name};
    name += ", rows from";
    Value part;
    for (KeyReader key(path); key.Next(part);) name += ' ' + Quoted(part.text);
    return {upstream_->name, name};
  }

 private:
  static KeyRange RangeAt(const std::vector<ListedFile>& ranges, size_t index) {
    return {ranges[index].path,
            index + 1 < ranges.size() ? ranges[index + 1].path : std::string(kEndBound)};
  }

  // False if the feed does not reach back to `mark`.
  bool MarkChanged(const InputMark& mark, const std::vector<ListedFile>& ranges,
                   std::vector<bool>& changed) const {
    const Head& head = view_->head();
    if (mark.upstream_state != head.identity || mark.upstream_generation > head.generation) {
      return false;
    }
    for (uint64_t generation = mark.upstream_generation + 1; generation <= head.generation;
         ++generation) {
      const std::optional<UpdateRecord> record = ReadUpdateRecord(view_->snapshot(), generation);
      if (!record || record->reset) return false;
      Change change;
      for (ChangeCursor changes(view_->snapshot(), generation); changes.Next(change);) {
        const auto after = std::ranges::partition_point(
            ranges, [&](const ListedFile& range) { return range.path <= change.key; });
        changed[static_cast<size_t>(after - ranges.begin()) - 1] = true;
      }
    }
    return true;
  }

  // Lists a range with a new stat. One that has grown is split, and one that is empty is left to
  // the range before it.
  void Relist(const KeyRange& range) {
    const size_t wanted = KeysPerRange(view_->head().keys);
    std::vector<std::string> starts = {range.from};
    size_t keys = 0;
    for (ResultCursor cursor(*view_, range); cursor.NextKey(); ++keys) {
      if (keys > 0 && keys % wanted == 0) starts.emplace_back(cursor.key());
    }
    if (keys == 0 && !range.from.empty()) return;
    if (keys % wanted != 0 && starts.size() > 1) starts.pop_back();
    for (std::string& start : starts) {
      const FileStat stat{.inode = Hash64(start),
                          .size = wanted * kTypicalKeyBytes,
                          .changed = static_cast<int64_t>(view_->head().generation),
                          .mode = static_cast<uint32_t>(Hash64(view_->head().identity))};
      ranges_.push_back({std::move(start), stat});
    }
  }

  std::shared_ptr<const Job> upstream_;
  uint32_t input_;
  std::shared_ptr<const View> view_;
  std::vector<ListedFile> ranges_;
};

}  // namespace

std::unique_ptr<Source> MakeJobSource(std::shared_ptr<const Job> upstream, uint32_t input) {
  return std::make_unique<JobSource>(std::move(upstream), input);
}

}  // namespace refold
