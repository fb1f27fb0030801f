#include "tools/cli/streaming_output.h"

#include <fmt/core.h>

#include <set>

#include "runner/engine/source.h"
#include "runner/query/result_cursor.h"
#include "storage/base/archive.h"
#include "storage/base/text.h"
#include "storage/state_folder.h"
#include "storage/stream_rows.h"

namespace refold {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSuccess = "_SUCCESS";
constexpr std::string_view kPartPrefix = "part-";

// Turns rows of a key and a value into a part file.
class PartWriter {
 public:
  PartWriter(const StreamingOutput& output, fs::path path)
      : output_(output), path_(std::move(path)) {}

  void Write(std::string_view packed) {
    // A map-only job's key is the input file, and its value holds the lines.
    const bool has_key = output_.partitions > 0;
    text_.Clear();
    for (ByteReader tokens(packed); !tokens.done();) {
      const auto token = static_cast<Token>(tokens.Byte());
      const std::string_view text = tokens.Sized();
      if (token == Token::kEndRow) {
        text_.Append('\n');
      } else if (!in_row_) {
        if (has_key) text_.Append(text);
        if (has_key) text_.Append(output_.separator);
      } else {
        text_.Append(text);
      }
      in_row_ = token != Token::kEndRow;
    }
    if (!file_) file_.emplace(path_);
    file_->Append(text_.view());
  }

  // False if there is no file.
  bool Commit() {
    if (!file_ && !output_.lazy) file_.emplace(path_);
    if (file_) file_->Commit();
    return file_.has_value();
  }

 private:
  const StreamingOutput& output_;
  fs::path path_;
  std::optional<FileReplacement> file_;
  Buffer text_;
  bool in_row_ = false;
};

std::set<fs::path> PartFiles(const fs::path& folder) {
  std::set<fs::path> parts;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(kPartPrefix) &&
        name.find_first_not_of("0123456789", kPartPrefix.size()) == std::string::npos) {
      parts.insert(entry.path());
    }
  }
  return parts;
}

// Changes with the result, and if anyone touches the files.
Publication Describe(const StreamingOutput& output, const Head& head) {
  Buffer files;
  for (const fs::path& part : PartFiles(output.folder)) {
    archive::Write(files, part.filename().string());
    archive::Write(files, StatPath(part).value_or(FileStat{}));
  }
  return {std::string(kSuccess),
          fmt::format("{} {} {} {} {}", head.identity, head.generation,
                      DigestOf(files.view()).Hex(), output.lazy, output.separator),
          StatPath(output.folder / kSuccess).value_or(FileStat{})};
}

// The key of each input file, in input order.
std::vector<KeyRange> KeysOfFiles(const View& view) {
  const Sources sources = OpenSources(view.job());
  std::set<std::string> seen;
  std::vector<KeyRange> keys;
  ForEachFile(view.snapshot(), [&](FileRow&& file) {
    const std::string path = sources[file.name.input]->Describe(file.name.path).full_path;
    if (seen.insert(path).second) keys.push_back(KeysNamed(view.job(), {&path, 1}).front());
  });
  return keys;
}

}  // namespace

void StreamingOutput::CheckIsOurs() const {
  std::error_code error;
  if (!fs::exists(folder, error) || fs::is_directory(own_folder(), error) ||
      (fs::is_directory(folder, error) && fs::is_empty(folder, error))) {
    return;
  }
  throw Error(fmt::format("the output directory {} already exists and was not written by `refold "
                          "streaming`, so it was left alone; choose another -output, or delete it",
                          Printable(folder.string())),
              Error::Kind::kUsage);
}

void StreamingOutput::Publish(const View& view, Monitor& monitor) const {
  if (view.head().held > 0) return;
  CreateFolders(own_folder());  // marks the directory as ours, wherever the state is
  const StateFolder state(view.job().state);
  if (state.ReadPublication() == Describe(*this, view.head())) return;
  monitor.Begin(Monitor::Stage::kWriting, 0);
  fs::remove(folder / kSuccess);
  SyncFolder(folder);

  std::set<fs::path> stale = PartFiles(folder);
  const std::vector<KeyRange> keys =
      partitions == 0 ? KeysOfFiles(view) : std::vector<KeyRange>(partitions);
  for (size_t number = 0; number < keys.size(); ++number) {
    const fs::path path = folder / fmt::format("{}{:05}", kPartPrefix, number);
    PartWriter part(*this, path);
    const auto write = [&](std::string_view packed) {
      monitor.CheckStop();
      part.Write(packed);
      return true;
    };
    if (view.job().reducer.feeding == ReducerTraits::Feeding::kEverything) {
      ReadStream(view.snapshot(), number, write);
    } else {
      RowWriter rows(write);
      for (ResultCursor cursor(view, keys[number]); cursor.NextKey();) cursor.WriteRows(rows);
      rows.Flush();
    }
    if (part.Commit()) stale.erase(path);
  }
  for (const fs::path& path : stale) fs::remove(path);
  FileReplacement(folder / kSuccess).Commit();
  state.WritePublication(Describe(*this, view.head()), /*durable=*/false);
}

}  // namespace refold
