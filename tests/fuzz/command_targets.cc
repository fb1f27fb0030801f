// Fuzz targets for what comes from a command line, a client or a script. Nothing listens or
// connects, and the only files are those of a temporary folder.
#include <algorithm>
#include <boost/json/parse.hpp>
#include <ranges>

#include "refold/error.h"
#include "refold/key.h"
#include "runner/daemon/access.h"
#include "runner/exec/exec.h"
#include "runner/exec/key_fields.h"
#include "runner/exec/task.h"
#include "runner/input/path_patterns.h"
#include "runner/query/key_range.h"
#include "runner/spec/load.h"
#include "runner/spec/yaml.h"
#include "storage/base/text.h"
#include "tests/fuzz/targets.h"
#include "tests/support/temp_folder.h"
#include "tools/cli/streaming_job.h"

namespace refold {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

// Its refusal is one of wrong usage, and is safe both on a terminal and in an answer.
Check MayBeMisused(const Check& check) {
  return [check](std::string_view bytes, size_t number) {
    try {
      check(bytes, number);
    } catch (const Error& error) {
      const Response response = ErrorResponse(error);
      REFOLD_CHECK(response.status == 400 && boost::json::parse(response.body).is_object());
      REFOLD_CHECK(std::string_view(error.what()).find('\x1B') == std::string_view::npos);
    }
  };
}

Words Split(std::string_view text, char separator) {
  Words words;
  for (const auto word : std::views::split(text, separator)) {
    words.emplace_back(word.begin(), word.end());
  }
  return words;
}

const TempFolder& Folder() {
  static const TempFolder folder;
  if (!folder.Exists("token")) folder.Write("token", "secret\n");
  return folder;
}

void CheckTarget(std::string_view text, size_t /*number*/) {
  const std::string encoded = PercentEncoded(text);
  Request sent{.target = "/a/" + encoded + "?b=" + encoded};
  sent.ParseTarget();
  REFOLD_CHECK(sent.path == Words({"a", std::string(text)}));
  REFOLD_CHECK(sent.Parameters("b") == Words{std::string(text)});

  Request raw{.target = std::string(text)};
  raw.ParseTarget();
  raw.Number("limit");
  raw.CheckParameters({"limit", "prefix"});
}

// Whoever is let in has shown the token, plain or in base64.
void CheckAccess(std::string_view text, size_t cut) {
  static const Access access((Folder() / "token").string(), {"a"});
  const std::string host(text.substr(0, cut % 32));
  const std::string shown(text.substr(host.size()));
  const std::optional<Response> refusal =
      access.Refusal({.method = "GET", .headers = {{"host", host}, {"authorization", shown}}});
  const auto has = [&](const char* part) { return shown.find(part) != std::string::npos; };
  REFOLD_CHECK(refusal ? boost::json::parse(refusal->body).is_object()
                       : has("secret") || has("c2VjcmV") || has("NlY3Jld") || has("zZWNyZX"));
  REFOLD_CHECK(!ListenAddress::Parse(host).host.empty());
}

// Each way to ask for a key finds it.
void CheckKeyRanges(std::string_view text, size_t /*number*/) {
  static const std::shared_ptr<const Job> job =
      MakeJob(ParseYamlValue("{name: a, input: a, reducer: count, "
                             "mapper: {type: fields, key: [1, {field: 2, as: number}, 3]}}",
                             ""),
              ".");
  const Words parts = Split(text, '\n');
  const std::string key = EncodeKey(*job, parts);
  const auto holds_key = [&](const KeyRange& range) { return range.from <= key && key < range.to; };
  REFOLD_CHECK(std::ranges::count_if(KeysNamed(*job, parts), holds_key) == 1);
  REFOLD_CHECK(holds_key(KeysBetween(*job, parts, parts, {})));
}

// A glob, then a path. Without special characters it matches just itself.
void CheckGlob(std::string_view text, size_t cut) {
  const std::string glob(text.substr(0, cut));
  const std::string name(text.substr(glob.size()));
  PathPatterns patterns;
  patterns.AddGlob(glob);
  if (!glob.empty() && glob != "." &&
      glob.find_first_of(std::string("*?[{\\/\0", 7)) == glob.npos) {
    REFOLD_CHECK(patterns.Matches(patterns.root(), glob) != PathPatterns::Match::kNone);
  }
  patterns.AddFilter(glob);
  PathPatterns::Cursor cursor = patterns.root();
  for (const std::string& folder : Split(name, '/')) {
    patterns.Matches(cursor, folder);
    cursor = patterns.Enter(cursor, folder);
  }
}

// Arguments between NULs. No script is run.
void CheckStreamingFlags(std::string_view text, size_t number) {
  // They name files to copy and folders to empty, which must stay within ours.
  if (text.find('/') != std::string_view::npos || text.find("..") != std::string_view::npos) return;
  Words words = {"-input", "in", "-output", "out", "-mapper", "cat"};
  std::ranges::move(Split(text, '\0'), std::back_inserter(words));
  StreamingFlags flags;
  flags.Take(std::move(words));

  const auto go_back = [](const fs::path* before) { fs::current_path(*before); };
  const fs::path before = fs::current_path();
  const std::unique_ptr<const fs::path, decltype(go_back)> visit(&before, go_back);
  fs::current_path(Folder().path());
  StreamingOutput output = OutputOf(flags);
  output.folder = Folder() / "out";
  MakeStreamingJob(flags, {(number & 1) != 0, (number & 2) != 0}, output, std::nullopt);
}

// Options, then two keys. What sorts as equal by text goes to one partition.
void CheckKeyFields(std::string_view text, size_t number) {
  Words lines = Split(text, '\n');
  lines.resize(3);
  const KeyFields fields(Options::QuotedScalar(lines[0]), number % 2 == 0 ? "." : "ab");
  Buffer first;
  Buffer second;
  fields.AppendOrder(lines[1], first);
  fields.AppendOrder(lines[2], second);
  const bool same_hash = fields.Hash(lines[1]) == fields.Hash(lines[2]);
  REFOLD_CHECK(same_hash || first.view() != second.view() || lines[0].find('n') != text.npos);
}

// The script gives back its input on both outputs, and all its lines must arrive.
void CheckScriptOutput(std::string_view text, size_t cut) {
  static const Script script("mapper", ParseYamlValue("{command: [tee, /dev/stderr]}", ""),
                             {Folder().path(), [](const fs::path& /*file*/) {}});
  std::string got;
  Task task(
      script, {}, [&](std::string_view line) { got.append(line) += '\n'; }, [] {});
  try {
    task.Write(text.substr(0, cut));
    task.Write(text.substr(std::min(cut, text.size())));
    task.Finish();
  } catch (const Error& error) {
    REFOLD_CHECK(std::string_view(error.what()).find("counters of 64 bits") != text.npos);
    return;
  }
  std::string expected;
  for (size_t i = 0; i < text.size(); ++i) {
    if (!text.substr(i).starts_with("\r\n")) expected += text[i] == '\r' ? '\n' : text[i];
  }
  if (!text.empty() && expected.back() != '\n') expected += '\n';
  REFOLD_CHECK(got == expected);
}

}  // namespace

ChecksByTarget CommandTargets() {
  RegisterMapper(StreamingMapperType());
  RegisterReducer(StreamingReducerType());
  return {{"request",
           {MayBeMisused(CheckTarget), MayBeMisused(CheckAccess), MayBeMisused(CheckKeyRanges)}},
          {"glob", {MayBeMisused(CheckGlob)}},
          {"streaming", {MayBeMisused(CheckStreamingFlags), MayBeMisused(CheckKeyFields)}},
          {"script", {CheckScriptOutput}}};
}

}  // namespace refold
