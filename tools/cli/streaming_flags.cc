#include "tools/cli/streaming_flags.h"

#include <fmt/core.h>
#include <getopt.h>

#include <algorithm>
#include <array>
#include <climits>

#include "jobs/names.h"
#include "refold/error.h"
#include "storage/base/text.h"

namespace refold {
namespace {

struct Flag {
  enum class Use : uint8_t { kOne, kMany, kIgnored, kRefused };

  const char* name;
  const char* value;  // empty for a switch
  Use use;
  const char* help;  // shown unless empty; if it is refused, what to do instead
};

using Use = Flag::Use;

constexpr std::array<Flag, 31> kFlags = {{
    {"input", "PATH", Use::kMany, "A file, a folder or a glob; may be repeated"},
    {"output", "DIR", Use::kOne, "Gets the part files and _SUCCESS, and keeps the state"},
    {"mapper", "CMD", Use::kOne, "Runs once per changed file; no shell is used"},
    {"combiner", "CMD", Use::kOne, "Runs on each mapper's sorted output"},
    {"reducer", "CMD", Use::kOne, "Runs once per partition; NONE is map-only"},
    {"numReduceTasks", "N", Use::kOne, "Partitions; default 1; 0 is map-only"},
    {"partitioner", "CLASS", Use::kOne, "KeyFieldBasedPartitioner or HashPartitioner"},
    {"file", "FILE", Use::kMany, "Puts a file in the scripts' folder; a change rebuilds"},
    {"files", "FILE,...", Use::kOne, "The same for several; FILE#NAME renames one"},
    {"cmdenv", "NAME=VALUE", Use::kOne, "Adds to the scripts' environment"},
    {"D", "NAME=VALUE", Use::kOne, "Sets a property: separators, key fields, the comparator"},
    {"lazyOutput", "", Use::kOne, "Writes no empty part file"},
    {"jobconf", "NAME=VALUE", Use::kOne, ""},
    {"cacheFile", "FILE", Use::kMany, ""},
    {"inputformat", "CLASS", Use::kOne, ""},
    {"outputformat", "CLASS", Use::kOne, ""},
    {"io", "KIND", Use::kOne, ""},
    {"help", "", Use::kOne, ""},
    {"info", "", Use::kOne, ""},
    {"verbose", "", Use::kIgnored, ""},
    {"debug", "", Use::kIgnored, ""},
    {"background", "", Use::kIgnored, ""},
    {"jt", "HOST", Use::kIgnored, ""},
    {"libjars", "FILES", Use::kIgnored, ""},
    {"mapdebug", "CMD", Use::kIgnored, ""},
    {"reducedebug", "CMD", Use::kIgnored, ""},
    {"fs", "URI", Use::kOne, ""},
    {"conf", "FILE", Use::kRefused, "give its properties with -D"},
    {"archives", "FILES", Use::kRefused, "unpack each, and give its folder with -files"},
    {"cacheArchive", "FILE", Use::kRefused, "unpack it, and give its folder with -files"},
    {"inputreader", "SPEC", Use::kRefused,
     "a mapper gets each file whole, and can split it itself"},
}};

// Properties that change the result, each with the one value that is supported, if any.
const std::map<std::string, std::string>& FixedProperties() {
  static const std::map<std::string, std::string> fixed = {
      {"mapreduce.output.fileoutputformat.compress", "false"},
      {"mapred.output.compress", "false"},
      {"textinputformat.record.delimiter", "\n"},
      {"mapreduce.input.linerecordreader.line.maxlength", ""},
      {"mapred.linerecordreader.maxlength", ""},
      {"mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs", "false"},
      {"mapreduce.input.pathFilter.class", ""},
      {"mapred.input.pathFilter.class", ""},
      {"mapreduce.job.output.group.comparator.class", ""},
      {"mapred.output.value.groupfn.class", ""},
      {"mapreduce.job.inputformat.class", "TextInputFormat"},
      {"mapreduce.job.outputformat.class", "TextOutputFormat"},
      {"mapreduce.map.failures.maxpercent", "0"},
      {"mapreduce.reduce.failures.maxpercent", "0"},
      {"mapred.max.map.failures.percent", "0"},
      {"mapred.max.reduce.failures.percent", "0"},
      {"mapreduce.map.skip.maxrecords", "0"},
      {"mapreduce.reduce.skip.maxgroups", "0"},
      {"mapreduce.job.cache.files", ""},
      {"mapreduce.job.cache.archives", ""},
      {"mapreduce.map.env", ""},
      {"mapreduce.reduce.env", ""},
      {"mapred.child.env", ""},
      {"stream.map.input", "text"},
      {"stream.map.output", "text"},
      {"stream.reduce.input", "text"},
      {"stream.reduce.output", "text"},
      {"stream.map.input.ignoreKey", "true"},
      {"stream.non.zero.exit.is.failure", "true"},
      {"stream.stderr.reporter.prefix", "reporter:"},
      {"-inputformat", "TextInputFormat"},
      {"-outputformat", "TextOutputFormat"},
      {"-io", "text"}};
  return fixed;
}

void CheckFixed(const std::string& name, const std::string& value) {
  const auto fixed = FixedProperties().find(name);
  if (fixed == FixedProperties().end() ||
      LowerAscii(hadoop::ClassName(value)) == LowerAscii(fixed->second)) {
    return;
  }
  Unsupported(fmt::format("{} {}", name, Quoted(value)),
              fixed->second.empty() ? "remove it" : "only " + Quoted(fixed->second) + " is");
}

bool TunesCluster(const std::string& name) {
  constexpr std::array kFamilies = {"mapreduce.", "mapred.", "yarn.",   "dfs.",         "fs.",
                                    "io.",        "ipc.",    "hadoop.", "stream.tmpdir"};
  return !hadoop::OlderNames().contains(name) &&
         std::ranges::any_of(kFamilies, [&](const char* start) { return name.starts_with(start); });
}

[[noreturn]] void FailUnknown(const std::string& argument) {
  std::vector<std::string> names;
  names.reserve(kFlags.size());
  for (const Flag& flag : kFlags) names.push_back(std::string("-") + flag.name);
  throw Error("unknown flag " + Quoted(argument) + Suggestion(argument, names),
              Error::Kind::kUsage);
}

}  // namespace

const std::map<std::string, std::string>& hadoop::OlderNames() {
  static const std::map<std::string, std::string> names = {
      {kReduces, "mapred.reduce.tasks"},
      {kJobName, "mapred.job.name"},
      {kTimeout, "mapred.task.timeout"},
      {kComparator, "mapred.output.key.comparator.class"},
      {kComparatorKeys, "mapred.text.key.comparator.options"},
      {kPartitioner, "mapred.partitioner.class"},
      {kPartitionerKeys, "mapred.text.key.partitioner.options"},
      {kKeySeparator, "map.output.key.field.separator"},
      {kOutputSeparator, "mapred.textoutputformat.separator"}};
  return names;
}

std::string hadoop::ClassName(const std::string& name) {
  return name.starts_with("org.apache.hadoop.") ? name.substr(name.rfind('.') + 1) : name;
}

void Unsupported(const std::string& what, const std::string& instead) {
  throw Error(fmt::format("{} would change the result, and is not supported; {}", what, instead),
              Error::Kind::kUsage);
}

std::vector<std::string> StreamingFlags::Take(std::vector<std::string> arguments) {
  std::vector<option> options;
  options.reserve(kFlags.size() + 1);
  for (const Flag& flag : kFlags) {
    options.push_back({flag.name, *flag.value != 0 ? required_argument : no_argument, nullptr,
                       static_cast<int>(UCHAR_MAX + options.size())});
  }
  options.emplace_back();
  std::string program = "streaming";
  std::vector<char*> words = {program.data()};
  for (std::string& argument : arguments) words.push_back(argument.data());

  std::vector<std::string> rest;
  const Flag* last = nullptr;
  optind = 0;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has started
  for (int found = 0; (found = getopt_long_only(static_cast<int>(words.size()), words.data(),
                                                "-:D:", options.data(), nullptr)) != -1;) {
    const std::string word = words[static_cast<size_t>(optind - 1)];
    if (found == ':') throw Error(Printable(word) + " needs a value", Error::Kind::kUsage);
    if (found == '?' && !word.starts_with("--") && word != "-q") FailUnknown(word);
    if (found != 1) {
      last = found >= UCHAR_MAX ? &kFlags[static_cast<size_t>(found - UCHAR_MAX)] : nullptr;
    }
    if (found == 'D') {
      Define(optarg);
    } else if (last == nullptr || (found == 1 && last->use != Use::kMany)) {
      rest.push_back(word);
    } else if (last->use == Use::kRefused) {
      Unsupported(std::string("-") + last->name, last->help);
    } else {
      Add(last->name, optarg != nullptr ? optarg : "");
    }
  }
  rest.insert(rest.end(), words.begin() + optind, words.end());
  if (Last("help") || Last("info")) rest.emplace_back("--help");
  return rest;
}

void StreamingFlags::Add(const std::string& flag, const std::string& value) {
  CheckFixed('-' + flag, value);
  if (flag == "fs" && value != "local" && !value.starts_with("file:"))
    Unsupported("-fs " + Quoted(value), "copy or mount the files, and give their local paths");
  if (flag == "D" || flag == "jobconf") Define(value);
  flags_[flag].push_back(value);
}

void StreamingFlags::Define(const std::string& setting) {
  const size_t equals = setting.find('=');
  if (equals == std::string::npos) {
    throw Error("-D takes NAME=VALUE, not " + Quoted(setting), Error::Kind::kUsage);
  }
  std::string name = setting.substr(0, equals);
  const std::string value = setting.substr(equals + 1);
  CheckFixed(name, value);
  for (const auto& [todays, older] : hadoop::OlderNames()) {
    if (name == older) name = todays;
  }
  if (!TunesCluster(name)) properties_[name] = value;
}

std::string StreamingFlags::Help() {
  std::string help = "Hadoop's options:";
  for (const Flag& flag : kFlags) {
    if (*flag.help != 0 && flag.use != Use::kRefused) {
      help += fmt::format("\n  {:28}{}", fmt::format("-{} {}", flag.name, flag.value), flag.help);
    }
  }
  return help;
}

std::vector<std::string> StreamingFlags::All(const std::string& flag) const {
  const auto found = flags_.find(flag);
  return found == flags_.end() ? std::vector<std::string>() : found->second;
}

std::optional<std::string> StreamingFlags::Last(const std::string& flag) const {
  const std::vector<std::string> values = All(flag);
  return values.empty() ? std::nullopt : std::optional(values.back());
}

std::string StreamingFlags::Required(const std::string& flag) const {
  if (const std::optional<std::string> value = Last(flag); value && !value->empty()) return *value;
  throw Error(fmt::format("-{} is required; `refold streaming --help` has an example", flag),
              Error::Kind::kUsage);
}

std::optional<std::string> StreamingFlags::Property(const std::string& name) const {
  const auto found = properties_.find(name);
  return found == properties_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace refold
