#include "runner/inspect/rereader.h"

#include <fmt/core.h>

#include <algorithm>

#include "runner/engine/cutter.h"
#include "storage/base/parallel.h"
#include "storage/base/text.h"

namespace refold {

// A thread's mapper, and the segment that it has in hand.
struct Rereader::Worker {
  Worker(const Job& job, const Limits& limits) : mapper(job, limits) {}

  void Map(const SourceFile& source, Keys keys, uint64_t most_found);
  void Note(const Record& record, uint64_t emits, std::string_view rejection, uint64_t most_found);

  SegmentMapper mapper;
  std::shared_ptr<const FileRow> file;
  SegmentRow segment;
  uint64_t first_line = 0;
  std::string layout;
  Buffer text;
  std::vector<Found> found;
};

void Rereader::Worker::Map(const SourceFile& source, Keys keys, uint64_t most_found) {
  found.clear();
  mapper.set_observer([&](const Record& record, std::span<const std::string_view> emitted,
                          std::string_view rejection) {
    uint64_t emits = 0;
    for (const KeyRange& range : keys) {
      // A named key's range holds exactly the keys that start with its first.
      for (const std::string_view key : emitted) emits += key.starts_with(range.from) ? 1 : 0;
    }
    if (keys.empty() ? !rejection.empty() : emits > 0) Note(record, emits, rejection, most_found);
  });
  SegmentRow counts;
  const std::optional<BadRecord> failure =
      mapper.Map(file->name.input, source, layout, text.view(), counts, [](const auto&) {});
  if (failure) throw Error(AtPlace(source, 0, "it cannot be mapped again: " + failure->reason));
}

void Rereader::Worker::Note(const Record& record, uint64_t emits, std::string_view rejection,
                            uint64_t most_found) {
  const uint64_t line = record.line == SegmentMapper::kNoLine ? 0 : first_line + record.line;
  const std::string_view excerpt = record.text.substr(0, Cell::kExcerptBytes + 1);
  // A record with very many emits is shown in parts, and a line may hold several records.
  if (emits > 0 && !found.empty() && found.back().line == line && found.back().text == excerpt) {
    found.back().emits += emits;
  } else if (found.size() < most_found) {
    found.push_back({line, emits, std::string(excerpt), std::string(rejection)});
  }
}

// One file's text, read forwards.
class Rereader::FileText {
 public:
  bool is_open() const { return stream_ != nullptr; }
  const std::string& layout() const { return layout_; }

  void Open(std::unique_ptr<OpenedFile> file, const std::string& context, Format& format,
            Buffer& window) {
    file_ = std::move(file);
    const uint64_t size = file_->Stat().size;
    const Catalog none;
    Cutter cutter(*file_, size, none, /*segment_bytes=*/1);
    layout_ = cutter.ReadPreamble(format, window).layout;
    cutter.Expect(context, nullptr, /*grew=*/false);
    context_ = cutter.context();
    stream_ = file_->Text(size);
  }

  // False if the segment is no longer there, or would no longer be read in the same way.
  bool Read(uint64_t offset, const SegmentRow& segment, Buffer& text) {
    position_ += stream_->Skip(offset - position_);
    text.Clear();
    text.Truncate(stream_->Read(text.Reserve(segment.bytes), segment.bytes));
    position_ += text.size();
    return segment.context == context_ && DigestOf(text.view()) == segment.digest;
  }

 private:
  std::unique_ptr<OpenedFile> file_;
  std::unique_ptr<TextStream> stream_;
  uint64_t position_ = 0;
  std::string layout_;
  uint64_t context_ = 0;
};

Rereader::Rereader(const Inspection& inspection, const Catalog& catalog)
    : inspection_(inspection),
      catalog_(catalog),
      job_(inspection.view.job()),
      sources_(OpenSources(job_)),
      listed_(sources_.size()) {
  for (size_t i = 0; i < inspection.question.limits.threads; ++i) {
    workers_.push_back(std::make_unique<Worker>(job_, inspection.question.limits));
  }
}

Rereader::~Rereader() = default;

SourceFile Rereader::Describe(const FileRow& file) const {
  return sources_[file.name.input]->Describe(file.name.path);
}

std::unique_ptr<OpenedFile> Rereader::Open(const FileRow& file) {
  const uint32_t input = file.name.input;
  // Another job's rows are found through their listing.
  if (job_.inputs[input].upstream && !listed_[input]) {
    listed_[input] = true;
    InputMark mark = catalog_.head().inputs.at(input);
    sources_[input]->List(catalog_, mark);
  }
  std::unique_ptr<OpenedFile> opened = sources_[input]->Open(file.name.path);
  if (!opened) throw Error("it is gone");
  if (opened->Stat() != file.stat) changed_.try_emplace(file.name);
  return opened;
}

bool Rereader::HasChanged(const FileRow& file) {
  try {
    Open(file);
  } catch (const Error&) {
    changed_.try_emplace(file.name);
  }
  return changed_.contains(file.name);
}

// False if nothing more can be read from this file.
bool Rereader::Read(FileText& text, uint64_t offset, Worker& worker) {
  const FileRow& file = *worker.file;
  try {
    if (!text.is_open()) {
      text.Open(Open(file), worker.mapper.ContextOf(file.name.input, Describe(file)),
                worker.mapper.format(file.name.input), worker.text);
    }
    bytes_reread_ += worker.segment.bytes;
    worker.layout = text.layout();
    if (text.Read(offset, worker.segment, worker.text)) {
      ++busy_workers_;
    } else {
      changed_[file.name] = "its text is not what it was";
    }
    return true;
  } catch (const Error& error) {
    changed_[file.name] = error.what();
    return false;
  }
}

void Rereader::MapAndDeliver(const Search& search) {
  inspection_.monitor.CheckStop();
  const auto busy = std::span(workers_).first(std::exchange(busy_workers_, 0));
  if (busy.empty()) return;
  ParallelFor(busy.size(), busy.size(), [&](size_t i) {
    busy[i]->Map(Describe(*busy[i]->file), search.keys, search.table.rows_wanted());
  });
  for (const std::unique_ptr<Worker>& worker : busy) {
    for (const Found& found : worker->found) {
      if (search.table.Admit()) search.table.Add(search.make_row(*worker->file, found));
    }
  }
}

void Rereader::RereadFile(const std::shared_ptr<const FileRow>& row, const Search& search) {
  const FileRow& file = *row;
  FileText text;
  uint64_t offset = file.preamble_bytes;
  uint64_t line = file.preamble_lines + 1;
  for (const SegmentId id : file.segments) {
    const SegmentRow segment = catalog_.segment(id);
    if (search.wants(segment)) {
      Worker& worker = *workers_[busy_workers_];
      worker.file = row;
      worker.segment = segment;
      worker.first_line = line;
      if (!Read(text, offset, worker)) return;
      if (busy_workers_ == workers_.size()) MapAndDeliver(search);
      if (search.table.has_more()) return;
    }
    offset += segment.bytes;
    line += segment.lines;
  }
}

void Rereader::NameFile(const FileRow& file, const Search& search) {
  const auto wanted = std::ranges::find_if(
      file.segments, [&](SegmentId id) { return search.wants(catalog_.segment(id)); });
  if (wanted == file.segments.end()) return;
  MapAndDeliver(search);
  const Found found{.rejection = catalog_.segment(*wanted).first_skipped.reason};
  if (search.table.Admit()) search.table.Add(search.make_row(file, found));
}

void Rereader::Fill(const Search& search) {
  for (const PackedFile& packed : catalog_.files()) {
    const auto file = std::make_shared<const FileRow>(packed.Unpack());
    job_.inputs[file->name.input].mapper.takes_text ? NameFile(*file, search)
                                                    : RereadFile(file, search);
    if (search.table.has_more()) return;
  }
  MapAndDeliver(search);
}

void Rereader::AddNotes(Sheet& sheet) const {
  constexpr size_t kMostNamed = 20;
  size_t named = 0;
  for (const auto& [name, why_missing] : changed_) {
    if (named++ == kMostNamed) {
      return sheet.Note(fmt::format("{} more have changed", changed_.size() - kMostNamed));
    }
    sheet.Note(fmt::format(
        "{} has changed since generation {}{}; `refold run` catches up",
        Printable(sources_[name.input]->Describe(name.path).full_path), catalog_.head().generation,
        why_missing.empty() ? ""
                            : ", so some of its records cannot be shown (" + why_missing + ")"));
  }
}

}  // namespace refold
