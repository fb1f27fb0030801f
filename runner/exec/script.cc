#include "runner/exec/script.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>

#include "runner/spec/settings.h"
#include "storage/base/text.h"

namespace refold {
namespace {

namespace fs = std::filesystem;

bool IsFile(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

bool IsProgram(const fs::path& path) { return IsFile(path) && access(path.c_str(), X_OK) == 0; }

// The spec's folder comes before PATH, as a task's folder does in Hadoop.
fs::path FindProgram(const Options& word, const fs::path& folder) {
  const std::string& name = word.Text();
  if (IsProgram(folder / name)) return (folder / name).lexically_normal();
  const char* const path = std::getenv("PATH");  // NOLINT(concurrency-mt-unsafe): we never set any
  if (name.find('/') == std::string::npos) {
    for (const std::string_view entry : SplitAtAny(path != nullptr ? path : "/usr/bin:/bin", ":")) {
      if (IsProgram(folder / entry / name)) return folder / entry / name;
    }
  }
  if (IsFile(folder / name)) {
    word.Fail(Quoted(name) +
              " is not executable; run chmod +x on it, or name its interpreter first");
  }
  word.Fail(fmt::format("there is no program {} in {} or on PATH{}", Quoted(name),
                        Printable(folder.string()),
                        name.find(' ') == std::string::npos
                            ? ""
                            : "; no shell is used, so write a list: [python3, mapper.py]"));
}

bool HasScriptSuffix(std::string_view name) {
  constexpr std::array kSuffixes = {".py", ".sh",  ".bash", ".awk", ".pl",  ".rb", ".js",
                                    ".R",  ".php", ".lua",  ".sed", ".jar", ".jq"};
  return std::ranges::any_of(kSuffixes, [&](const char* suffix) { return name.ends_with(suffix); });
}

// A word may name a file, give one to a flag, or be a shell's line that runs some scripts. Other
// files in such a line may be written to, and must not rebuild the job each time.
void AddFilesNamed(const std::string& word, const fs::path& folder, std::set<fs::path>& files) {
  for (const std::string& name : {word, word.substr(word.find('=') + 1)}) {
    if (IsFile(folder / name)) files.insert(name);
  }
  for (const std::string_view name : SplitAtAny(word, " \t\n|;&()'\"")) {
    if (HasScriptSuffix(name) ? IsFile(folder / name) : IsProgram(folder / name)) {
      files.insert(name);
    }
  }
}

void AddDependency(const Options& name, const fs::path& folder, std::set<fs::path>& files) {
  const fs::path root = folder / name.Text();
  std::error_code error;
  if (IsFile(root)) {
    files.insert(name.Text());
    return;
  }
  for (fs::recursive_directory_iterator entry(root, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string last = entry->path().filename();
    if (last.starts_with('.') || last == "__pycache__") {
      entry.disable_recursion_pending();
    } else if (IsFile(entry->path())) {
      files.insert(name.Text() / entry->path().lexically_relative(root));
    }
  }
  if (error) name.Fail(fmt::format("cannot read {}: {}", Quoted(name.Text()), error.message()));
}

Variables ParseVariables(const Options& env) {
  if (env.present() && env.kind() != Options::Kind::kMapping) {
    env.Fail("`env` takes a mapping, such as {LIMIT: 10}");
  }
  Variables variables;
  for (const Options& entry : env.items()) variables[entry.key()] = entry.Text("");
  return variables;
}

}  // namespace

Script::Script(std::string role_name, const Options& options, const SpecContext& context)
    : role(std::move(role_name)),
      folder(context.folder),
      variables(ParseVariables(options["env"])),
      timeout(options["timeout"].Duration(std::chrono::minutes(10))),
      input_separator(options["input_separator"].Text("\t")),
      separator(options["separator"].Text("\t")),
      key_fields(static_cast<size_t>(options["key_fields"].Integer(1, 1, INT32_MAX))) {
  const std::vector<Options> words = OneOrMany(options.Required("command"));
  if (words.empty()) options["command"].Fail("the command is empty; write [python3, mapper.py]");
  program = FindProgram(words.front(), folder);
  std::set<fs::path> files = {IsProgram(folder / words.front().Text()) ? words.front().Text()
                                                                       : program.string()};
  for (const Options& word : words) {
    command.push_back(word.Text());
    AddFilesNamed(word.Text(), folder, files);
  }
  for (const Options& name : options["depends_on"].items()) AddDependency(name, folder, files);
  for (const fs::path& file : files) context.depends_on(file);
}

KeyValue Script::Split(std::string_view line) const {
  size_t end = line.find(separator);
  for (size_t field = 1; field < key_fields && end != std::string_view::npos; ++field) {
    end = line.find(separator, end + separator.size());
  }
  if (end == std::string_view::npos) return {line, line.substr(line.size())};
  return {line.substr(0, end), line.substr(end + separator.size())};
}

std::vector<OptionInfo> ScriptOptions(const std::vector<OptionInfo>& more) {
  std::vector<OptionInfo> options = {
      {"command", "The program and its arguments, as a list; no shell is used"},
      {"depends_on", "Other files or folders that it reads; a change rebuilds the job"},
      {"env", "Variables to add to its environment"},
      {"timeout", "How long it may neither read, write nor report; 0s is for ever", "10m",
       /*affects_results=*/false}};
  options.insert(options.end(), more.begin(), more.end());
  return options;
}

Variables TaskVariables(bool is_map, size_t partition) {
  const std::string task = fmt::format("local0_0001_{}_{:06}", is_map ? 'm' : 'r', partition);
  Variables variables;
  const auto set = [&](const char* name, const char* older_name, const std::string& value) {
    variables[name] = variables[older_name] = value;
  };
  set("mapreduce_job_id", "mapred_job_id", "job_local0_0001");
  set("mapreduce_task_id", "mapred_tip_id", "task_" + task);
  set("mapreduce_task_attempt_id", "mapred_task_id", "attempt_" + task + "_0");
  set("mapreduce_task_ismap", "mapred_task_is_map", is_map ? "true" : "false");
  set("mapreduce_task_partition", "mapred_task_partition", std::to_string(partition));
  return variables;
}

}  // namespace refold
