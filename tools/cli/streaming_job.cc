#include "tools/cli/streaming_job.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "jobs/names.h"
#include "refold/error.h"
#include "runner/spec/load.h"
#include "storage/base/text.h"
#include "tools/cli/streaming_files.h"

namespace refold {
namespace {

namespace fs = std::filesystem;

constexpr const char* kMapSeparator = "stream.map.output.field.separator";
constexpr const char* kMapKeyFields = "stream.num.map.output.key.fields";
constexpr const char* kReduceInputSeparator = "stream.reduce.input.field.separator";
constexpr const char* kReduceSeparator = "stream.reduce.output.field.separator";
constexpr const char* kReduceKeyFields = "stream.num.reduce.output.key.fields";

Options Text(std::string text, std::string place = {}) {
  return Options::QuotedScalar(std::move(text), std::move(place));
}

Options Texts(const std::vector<std::string>& texts, const std::string& place) {
  std::vector<Options> items;
  items.reserve(texts.size());
  for (const std::string& text : texts) items.push_back(Text(text, place));
  return Options::List(std::move(items), place);
}

// So that a wrong value is told of by the name that the user gave it.
int64_t Integer(const std::string& name, const std::optional<std::string>& text, int64_t if_absent,
                int64_t least, int64_t most = INT32_MAX) {
  if (!text) return if_absent;
  return Options::Mapping().Set(name, Options::Scalar(*text))[name].Integer(0, least, most);
}

std::string VariableName(std::string property) {
  std::ranges::replace_if(
      property, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return property;
}

class SpecWriter {
 public:
  SpecWriter(const StreamingFlags& flags, const StreamingOutput& output)
      : flags_(flags),
        output_(output),
        inputs_(InputPaths(flags)),
        folder_(flags, output.own_folder() / "files") {}

  const fs::path& folder() const { return folder_.path(); }

  Options Spec(StreamingPromises promises, const std::optional<std::string>& state) const {
    std::vector<Options> inputs;
    inputs.reserve(inputs_.size());
    for (const fs::path& path : inputs_) inputs.push_back(Text(path, "-input"));
    return Options::Mapping()
        .Set("name", Text("streaming"))
        .Set("state", state ? Text(LocalPath(*state), "--state")
                            : Text(output_.own_folder() / "state", "-output"))
        .Set("input", Options::List(std::move(inputs), "-input"))
        .Set("mapper", Mapper(promises.per_line))
        .Set("reducer", Reducer(promises.per_key));
  }

 private:
  Options Environment() const {
    Options env = Options::Mapping();
    std::map<std::string, std::string> properties = flags_.properties();
    properties.erase(hadoop::kTimeout);
    properties[hadoop::kReduces] = std::to_string(output_.partitions);
    std::vector<std::string> uris;
    uris.reserve(inputs_.size());
    for (const fs::path& path : inputs_) uris.push_back("file:" + path.string());
    properties["mapreduce.input.fileinputformat.inputdir"] = Joined(uris, ",");
    for (const auto& [name, value] : properties) {
      env.Set(VariableName(name), Text(value));
      const auto older = hadoop::OlderNames().find(name);
      if (older != hadoop::OlderNames().end()) env.Set(VariableName(older->second), Text(value));
    }
    for (const std::string& setting : flags_.All("cmdenv")) {
      const size_t equals = setting.find('=');
      if (equals == std::string::npos || equals == 0) {
        throw Error("-cmdenv takes NAME=VALUE, not " + Quoted(setting), Error::Kind::kUsage);
      }
      env.Set(setting.substr(0, equals), Text(setting.substr(equals + 1)));
    }
    return env;
  }

  Options Script(const std::string& flag, const std::string& command) const {
    if (hadoop::ClassName(command) != command || LowerAscii(command) == "aggregate") {
      Unsupported(fmt::format("the Java class in -{} {}", flag, Quoted(command)),
                  "give a command instead; `cat` passes lines on");
    }
    const int64_t timeout =
        Integer(hadoop::kTimeout, flags_.Property(hadoop::kTimeout), 600'000, 0);
    return Options::Mapping('-' + flag)
        .Set("type", Text("streaming"))
        .Set("timeout", Options::Scalar(fmt::format("{}ms", timeout)))
        .Set("command", Texts(folder_.Words(command), '-' + flag))
        .Set("depends_on", Texts(folder_.shipped_names(), "-files"))
        .Set("env", Environment());
  }

  Options Separator(const std::string& property) const {
    const std::string separator = flags_.Property(property).value_or("\t");
    if (separator.empty()) throw Error("-D " + property + " is empty", Error::Kind::kUsage);
    return Text(separator);
  }

  Options KeyFieldCount(const std::string& property) const {
    return Options::Scalar(std::to_string(Integer(property, flags_.Property(property), 1, 1)));
  }

  // True for Hadoop's `chosen` class, and false for its `usual` one.
  static bool Uses(const std::optional<std::string>& name, const std::string& chosen,
                   const std::string& usual) {
    const std::string given = hadoop::ClassName(name.value_or(usual));
    if (given != chosen && given != usual) {
      Unsupported("the class " + Quoted(name.value_or("")), "only " + chosen + " is");
    }
    return given == chosen;
  }

  bool SortsByFields() const {
    return output_.partitions > 0 &&
           Uses(flags_.Property(hadoop::kComparator), "KeyFieldBasedComparator", "Text$Comparator");
  }

  Options KeyChoice(const std::string& property) const {
    return Text(flags_.Property(property).value_or(""), "-D " + property);
  }

  Options Mapper(bool per_line) const {
    Options mapper = Script("mapper", flags_.Required("mapper"));
    mapper.Set("per_line", Options::Scalar(per_line ? "true" : "false"))
        .Set("file_as_uri", Options::Scalar("true"))
        .Set("separator", Separator(kMapSeparator))
        .Set("key_fields", KeyFieldCount(kMapKeyFields));
    if (output_.partitions == 0) return mapper.Set("join_with", Text(output_.separator));
    if (SortsByFields()) {
      mapper.Set("order", KeyChoice(hadoop::kComparatorKeys))
          .Set("key_separator", Separator(hadoop::kKeySeparator));
    }
    const std::optional<std::string> combiner = flags_.Last("combiner");
    if (!combiner || IsIdentity(*combiner)) return mapper;
    const bool own_count = flags_.Property(kReduceKeyFields).has_value();
    return mapper.Set("combiner", Script("combiner", *combiner)
                                      .Set("input_separator", Separator(kReduceInputSeparator))
                                      .Set("separator", Separator(kReduceSeparator))
                                      .Set("key_fields", KeyFieldCount(own_count ? kReduceKeyFields
                                                                                 : kMapKeyFields)));
  }

  static bool IsIdentity(const std::string& command) {
    return hadoop::ClassName(command) == "IdentityReducer";
  }

  Options Reducer(bool per_key) const {
    if (output_.partitions == 0) {
      return Options::Mapping().Set("type", Text("concat")).Set("separator", Text("\n"));
    }
    const std::string command = flags_.Last("reducer").value_or("IdentityReducer");
    Options reducer = Script("reducer", IsIdentity(command) ? "cat" : command);
    const auto separator = [&](const char* property) {
      return Separator(IsIdentity(command) ? hadoop::kOutputSeparator : property);
    };
    reducer.Set("input_separator", separator(kReduceInputSeparator))
        .Set("separator", separator(kReduceSeparator))
        .Set("key_fields",
             IsIdentity(command) ? Options::Scalar("1") : KeyFieldCount(kReduceKeyFields))
        .Set("key_in_value", Options::Scalar(SortsByFields() ? "true" : "false"))
        .Set("partitions", Options::Scalar(std::to_string(output_.partitions), "-numReduceTasks"));
    AddPartitioner(reducer);
    if (!per_key) return reducer;
    if (output_.partitions > 1 || SortsByFields() || output_.separator != "\t" ||
        reducer["separator"].Text() != "\t" || flags_.Property(kReduceKeyFields)) {
      throw Error("--per-key needs one partition, and the usual order and output fields",
                  Error::Kind::kUsage);
    }
    return reducer.Set("per_key", Options::Scalar("true"));
  }

  void AddPartitioner(Options& reducer) const {
    const std::optional<std::string> flag = flags_.Last("partitioner");
    if (!Uses(flag ? flag : flags_.Property(hadoop::kPartitioner), "KeyFieldBasedPartitioner",
              "HashPartitioner")) {
      return;
    }
    const std::string older = "num.key.fields.for.partition";
    const int64_t fields = Integer(older, flags_.Property(older), -1, 0);
    reducer.Set("key_separator", Separator(hadoop::kKeySeparator))
        .Set("partition_by", fields < 0 ? KeyChoice(hadoop::kPartitionerKeys)
                                        : Text(fields > 0 ? fmt::format("-k1,{}", fields) : ""));
  }

  const StreamingFlags& flags_;
  const StreamingOutput& output_;
  std::vector<fs::path> inputs_;
  TaskFolder folder_;
};

}  // namespace

StreamingOutput OutputOf(const StreamingFlags& flags) {
  const std::optional<std::string> flag = flags.Last("numReduceTasks");
  const int64_t partitions =
      flag ? Integer("-numReduceTasks", flag, 1, 0)
           : Integer(hadoop::kReduces, flags.Property(hadoop::kReduces), 1, 0);
  return {.folder = LocalPath(flags.Required("output")),
          .partitions = flags.Last("reducer") == "NONE" ? 0 : static_cast<size_t>(partitions),
          .separator = flags.Property(hadoop::kOutputSeparator).value_or("\t"),
          .lazy = flags.Last("lazyOutput").has_value()};
}

std::shared_ptr<const Job> MakeStreamingJob(const StreamingFlags& flags, StreamingPromises promises,
                                            const StreamingOutput& output,
                                            const std::optional<std::string>& state) {
  for (const fs::path& input : InputPaths(flags)) {
    if (*input.lexically_relative(output.folder).begin() == "..") continue;
    throw Error("the input " + Printable(input.string()) +
                    " is in the output directory; choose another -output",
                Error::Kind::kUsage);
  }
  const SpecWriter writer(flags, output);
  auto job = std::make_shared<Job>(*MakeJob(writer.Spec(promises, state), writer.folder()));
  job->own_paths.push_back(output.folder);
  return job;
}

}  // namespace refold
