#include "tests/support/history.h"

#include <fmt/core.h>

#include "runner/input/text_stream.h"
#include "tests/support/archives.h"
#include "tests/support/model.h"

namespace refold {
namespace {

bool IsArchive(const std::string& name) { return WithoutArchiveSuffix(name) != name; }

}  // namespace

History::History(const TempFolder& folder, const ModelJob& job, uint64_t seed)
    : folder_(folder), job_(job), random_(seed) {
  for (const auto& [name, spec] : job.other_specs) folder.Write(name, spec);
}

std::string History::NewName(const std::string& kind) {
  return fmt::format("{}{}{}-{}", random_.Pick({"", "", "a/", "a/b/", "z/"}), kind,
                     random_.Below(10), names_made_++);
}

std::vector<History::Line> History::NewLines(const std::string& kind, size_t most) {
  std::vector<Line> lines(random_.Below(most + 1));
  for (Line& line : lines) {
    line = {random_.OneIn(15) ? "" : job_.record(random_, kind),
            random_.Pick({"\n", "\n", "\n", "\r\n", "\r"})};
  }
  // Text that repeats puts one segment in several places.
  for (size_t copies = random_.OneIn(8) ? 3 : 0; copies > 0 && lines.size() < 100; --copies) {
    const std::vector<Line> copy = lines;
    lines.insert(lines.end(), copy.begin(), copy.end());
  }
  return lines;
}

std::string History::Bytes(const Text& text) const {
  std::string bytes = job_.headers.contains(text.kind) ? job_.headers.at(text.kind) : "";
  for (const Line& line : text.lines) {
    bytes += line.record;
    if (text.last_has_ending || &line != &text.lines.back()) bytes += line.ending;
  }
  for (const auto& [character, encoded] : job_.encoding) {
    bytes = model::Replaced(std::move(bytes), character, encoded);
  }
  return bytes;
}

void History::Save(const std::string& name, const Text& text) {
  const std::string bytes = Bytes(text);
  folder_.Write("in/" + name, name.ends_with(".gz")    ? Gzip(bytes)
                              : name.ends_with(".zst") ? Zstd(bytes)
                                                       : bytes);
  files_[name] = text;
}

void History::Append(const std::string& name) {
  Text& text = files_[name];
  const size_t old_size = Bytes(text).size();
  for (Line& line : NewLines(text.kind, random_.OneIn(4) ? 30 : 2)) {
    text.lines.push_back(std::move(line));
  }
  text.last_has_ending = !random_.OneIn(4);
  if (IsArchive(name) || Bytes(text).size() < old_size) return Save(name, text);
  folder_.Append("in/" + name, Bytes(text).substr(old_size));
}

void History::Edit(const std::string& name) {
  Text text = files_[name];
  const size_t first = random_.Below(text.lines.size() + 1);
  const size_t count =
      std::min(text.lines.size() - first, random_.Below(random_.OneIn(4) ? 100 : 3));
  const auto start = text.lines.begin() + static_cast<ptrdiff_t>(first);
  const auto at = text.lines.erase(start, start + static_cast<ptrdiff_t>(count));
  const std::vector<Line> added = NewLines(text.kind, 2);
  text.lines.insert(at, added.begin(), added.end());
  Save(name, text);
}

void History::Move(const std::string& name) {
  const std::string target =
      NewName(files_[name].kind) + name.substr(WithoutArchiveSuffix(name).size());
  folder_.Rename("in/" + name, "in/" + target);
  files_[target] = files_.extract(name).mapped();
}

void History::Compress(const std::string& name) {
  const std::string target = IsArchive(name) ? std::string(WithoutArchiveSuffix(name))
                                             : name + random_.Pick({".gz", ".zst"});
  Save(target, files_.extract(name).mapped());
  folder_.Remove("in/" + name);
}

std::string History::Step() {
  if (files_.empty() || (files_.size() < 8 && random_.OneIn(4))) {
    const std::string kind = random_.Pick(job_.kinds);
    const std::string name = NewName(kind);
    Save(name, {kind, NewLines(kind, 80), !random_.OneIn(4)});
    return "add " + name;
  }
  const std::string name =
      std::next(files_.begin(), static_cast<ptrdiff_t>(random_.Below(files_.size())))->first;
  switch (random_.Below(9)) {
    case 0: Move(name); return "rename " + name;
    case 1: Compress(name); return "compress or decompress " + name;
    case 2: Save(NewName(files_[name].kind), files_[name]); return "copy " + name;
    case 3:
      folder_.Remove("in/" + name);
      files_.erase(name);
      return "delete " + name;
    case 4:
    case 5: Edit(name); return "edit " + name;
    default: Append(name); return "append to " + name;
  }
}

std::string History::Answer() const {
  Records records;
  for (const auto& [name, text] : files_) {
    for (const Line& line : text.lines) {
      if (!line.record.empty()) records[name].push_back(line.record);
    }
  }
  return job_.answer(records);
}

std::map<std::string, int64_t, std::less<>> History::Counts() const {
  std::map<std::string, int64_t, std::less<>> counts;
  for (const auto& [name, text] : files_) {
    for (const Line& line : text.lines) {
      if (line.record.empty()) continue;
      for (const std::string& counter : job_.counters_of(line.record)) ++counts[counter];
    }
  }
  return counts;
}

}  // namespace refold
