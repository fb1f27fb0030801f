#include "tools/cli/streaming_files.h"

#include <fcntl.h>
#include <unistd.h>

#include "refold/error.h"
#include "storage/base/file.h"
#include "storage/base/text.h"

namespace refold {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> SplitCommand(const std::string& command) {
  std::vector<std::string> words = {""};
  char quote = 0;
  for (const char c : command) {
    const bool toggles = quote != 0 ? c == quote : c == '\'' || c == '"';
    if (toggles) quote = quote != 0 ? '\0' : c;
    if (toggles || (c == ' ' && quote == 0)) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  std::erase(words, "");
  return words;
}

bool Exists(const fs::path& path) { return StatPath(path).has_value(); }

bool LacksPermissionToRun(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error) && access(path.c_str(), X_OK) != 0;
}

// A copy, not a link: it must be executable, and Python looks for modules beside the real file.
void Copy(const fs::path& from, const fs::path& to) {
  const File source(from, O_RDONLY | O_NONBLOCK);
  const FileStat stat = source.Stat();
  FileReplacement copy(to);
  std::string block(size_t{1} << 20, '\0');
  for (uint64_t offset = 0; offset < stat.size; offset += block.size()) {
    copy.Append({block.data(), source.ReadAt(offset, block.data(), block.size())});
  }
  copy.Commit();
  fs::permissions(to, fs::perms::owner_all);
}

}  // namespace

fs::path LocalPath(std::string name) {
  if (name.starts_with("file:")) {
    name.erase(0, name.starts_with("file://") ? 7 : 5);
  } else if (name.find("://") != std::string::npos) {
    throw Error(Quoted(name) + " is not a local path; copy or mount it, and give that path",
                Error::Kind::kUsage);
  }
  const fs::path path = (fs::current_path() / name).lexically_normal();
  return path.has_filename() ? path : path.parent_path();
}

std::vector<fs::path> InputPaths(const StreamingFlags& flags) {
  flags.Required("input");
  std::vector<fs::path> paths;
  for (const std::string& list : flags.All("input")) {
    std::string name;
    int braces = 0;
    for (const char c : list + ',') {
      braces += static_cast<int>(c == '{') - static_cast<int>(c == '}');
      if (c != ',' || braces > 0) {
        name += c;
      } else if (!name.empty()) {
        paths.push_back(LocalPath(std::exchange(name, "")));
      }
    }
  }
  return paths;
}

TaskFolder::TaskFolder(const StreamingFlags& flags, const fs::path& staging) {
  for (const char* flag : {"file", "files", "cacheFile"}) {
    for (const std::string& list : flags.All(flag)) {
      for (const std::string_view file : SplitAtAny(list, ",")) Ship(std::string(file));
    }
  }
  for (const auto& [name, source] : shipped_) {
    is_staged_ = is_staged_ || source != fs::current_path() / name;
  }
  for (const char* flag : {"mapper", "combiner", "reducer"}) {
    const std::vector<std::string> words = SplitCommand(flags.Last(flag).value_or(""));
    if (words.empty() || !LacksPermissionToRun(words.front())) continue;
    const fs::path program = fs::path(words.front()).lexically_normal();
    if (!program.has_parent_path()) shipped_.emplace(program, LocalPath(program));
    is_staged_ = is_staged_ || !ShippedName(program).empty();
  }
  path_ = is_staged_ ? staging : fs::current_path();
  if (is_staged_) Stage();
}

void TaskFolder::Ship(const std::string& file) {
  const size_t mark = file.find('#');
  const fs::path source = LocalPath(file.substr(0, mark));
  const fs::path name =
      mark == std::string::npos ? source.filename() : fs::path(file.substr(mark + 1));
  if (!Exists(source)) {
    throw Error("there is no file " + Quoted(file) + " to give the scripts", Error::Kind::kUsage);
  }
  if (name.empty() || name.has_parent_path() || name == "." || name == ".." ||
      shipped_.emplace(name, source).first->second != source) {
    throw Error(Quoted(file) + " needs a plain name of its own; give it one with FILE#NAME",
                Error::Kind::kUsage);
  }
}

std::string TaskFolder::ShippedName(const fs::path& file) const {
  for (const auto& [name, source] : shipped_) {
    std::error_code error;
    if (name == file || fs::equivalent(source, file, error)) return name;
  }
  return "";
}

void TaskFolder::Stage() const {
  CreateFolders(path_);
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    const auto wanted = shipped_.find(entry.path().filename());
    if (wanted == shipped_.end() || entry.is_symlink() || fs::is_directory(wanted->second)) {
      fs::remove_all(entry.path());
    }
  }
  for (const auto& [name, source] : shipped_) {
    if (fs::is_directory(source)) {
      fs::create_directory_symlink(source, path_ / name);
    } else {
      Copy(source, path_ / name);
    }
  }
}

std::vector<std::string> TaskFolder::shipped_names() const {
  std::vector<std::string> names;
  names.reserve(shipped_.size());
  for (const auto& [name, source] : shipped_) names.push_back(name);
  return names;
}

std::vector<std::string> TaskFolder::Words(const std::string& command) const {
  std::vector<std::string> words = SplitCommand(command);
  // A shipped program may be named by the path that it came from; its copy is executable.
  if (!words.empty() && fs::path(words.front()).has_parent_path() &&
      LacksPermissionToRun(words.front())) {
    if (const std::string name = ShippedName(words.front()); !name.empty()) words.front() = name;
  }
  // A file that was not shipped is still found, as it is by Hadoop on one machine.
  for (std::string& word : words) {
    std::error_code error;
    if (is_staged_ && !Exists(path_ / word) && fs::is_regular_file(word, error)) {
      word = LocalPath(word);
    }
  }
  return words;
}

}  // namespace refold
