#include "runner/spec/load.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "jobs/names.h"
#include "runner/input/text_stream.h"
#include "runner/spec/definition.h"
#include "runner/spec/format_spec.h"
#include "runner/spec/output_spec.h"
#include "runner/spec/overrides.h"
#include "runner/spec/settings.h"
#include "runner/spec/stages.h"
#include "runner/spec/yaml.h"
#include "storage/base/text.h"

namespace refold {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxInputs = 255;
constexpr size_t kMaxChain = 64;

std::string ParseName(const Options& spec, const fs::path& spec_path) {
  constexpr size_t kLongestName = 200;
  std::string name = spec_path.empty() ? spec.Required("name").Text()
                                       : spec["name"].Text(spec_path.stem().string());
  if (name.empty() || name == "." || name == ".." || name.size() > kLongestName ||
      name.find('/') != std::string::npos || Printable(name) != name) {
    (spec["name"].present() ? spec["name"] : spec)
        .Fail(fmt::format("{} cannot name a job, which needs a folder of that name; set `name` to "
                          "at most {} bytes without slashes or control characters",
                          Quoted(name), kLongestName));
  }
  return name;
}

fs::path StateOf(const Options& spec, const fs::path& folder, const std::string& name) {
  return spec["state"].present() ? ResolvePath(spec["state"], folder) : folder / ".refold" / name;
}

std::vector<std::string> Texts(const Options& list) {
  std::vector<std::string> texts;
  if (!list.present()) return texts;
  for (const Options& item : OneOrMany(list)) texts.push_back(item.Text());
  return texts;
}

std::string ParseEncoding(const Options& encoding) {
  std::string name = LowerAscii(encoding.Text("utf-8"));
  if (name == "utf-8" || name == "utf8") return "utf-8";
  if (!IsKnownEncoding(name)) {
    encoding.Fail("unknown encoding " + Quoted(encoding.Text()) +
                  "; use an ICU name such as utf-8, gbk, latin1, windows-1252 or utf-16le");
  }
  return name;
}

WatchSpec ParseWatch(const Options& options) {
  static const std::vector<std::string> keys = {"debounce", "rescan", "poll", "output_interval"};
  options.CheckKeys("watch", keys);
  const auto period = [](const Options& value, std::chrono::milliseconds if_absent) {
    const std::chrono::milliseconds duration = value.Duration(if_absent);
    if (duration.count() == 0) value.Fail("`" + value.key() + "` must be at least 1ms");
    return duration;
  };
  WatchSpec watch;
  watch.debounce = options["debounce"].Duration(watch.debounce);
  watch.rescan = period(options["rescan"], watch.rescan);
  watch.output_interval = options["output_interval"].Duration(watch.output_interval);
  const std::string poll = options["poll"].Text("false");
  if (poll != "false")
    watch.poll = period(poll == "true" ? Options() : options["poll"], std::chrono::seconds(1));
  return watch;
}

void CheckInputKeys(const Options& input) {
  static const std::vector<std::string> job_keys = {"job", "name", "mapper", "decimal",
                                                    "null_values"};
  std::vector<std::string> keys = {"path", "include", "exclude", "encoding", "append_only"};
  for (const auto& more : {job_keys, FormatKeys()}) {
    keys.insert(keys.end(), more.begin(), more.end());
  }
  input.CheckKeys("an input", keys);
  if (input["job"].present()) {
    input.CheckKeys("an input that is a job", job_keys);
  } else if (!input["path"].present()) {
    input.Fail("an input needs a `path` or a `job`");
  }
}

void AddInputsToFingerprint(const std::vector<Options>& inputs, Job& job) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const InputSpec& input = job.inputs[i];
    const std::string prefix = InputPrefix(i, inputs.size());
    // A reducer can tell inputs apart by name.
    if (inputs.size() > 1 && inputs[i]["name"].present())
      job.fingerprint[prefix + "name"] = input.name;
    if (input.upstream) {
      job.fingerprint[prefix + "job"] = Joined(input.upstream->reducer.header);
      job.fingerprint["the way that refold reads " + prefix + "job"] = "packed rows";
    } else {
      job.fingerprint[prefix + "encoding"] = input.encoding;
    }
    AddToFingerprint(input.format, prefix, job.fingerprint);
  }
}

// Keeps a job from writing over what it needs.
void CheckPaths(const Options& spec, const Job& job) {
  const fs::path& output = job.output.path;
  if (!output.empty() && (output == job.spec_path || output == job.state)) {
    spec.Fail("the output " + Printable(output.string()) +
              " is the job's own spec or state; choose another path");
  }
  for (const InputSpec& input : job.inputs) {
    if (input.upstream ? input.upstream->state == job.state : input.path == job.state) {
      spec.Fail("the state " + Printable(job.state.string()) +
                " is that of an input; set another `name` or `state`");
    }
  }
}

// Loads a spec and those that it takes as input, each of them once.
class Loader {
 public:
  std::shared_ptr<const Job> Load(const fs::path& path, const Overrides& overrides) {
    const Options written = ReadYamlFile(path);
    const fs::path absolute = fs::absolute(path).lexically_normal();
    open_.push_back(Identity(absolute));
    auto job = Build(written, overrides, absolute, absolute.parent_path());
    open_.pop_back();
    return job;
  }

  std::shared_ptr<const Job> Build(const Options& written, const Overrides& overrides,
                                   const fs::path& spec_path, const fs::path& folder) {
    static const std::vector<std::string> keys = {"input", "mapper", "reducer",       "output",
                                                  "name",  "state",  "on_bad_record", "watch"};
    written.CheckKeys("the spec", keys);
    const Options spec = WithOverrides(written, overrides);
    spec.CheckKeys("the spec", keys);

    auto job = std::make_shared<Job>();
    job->name = ParseName(spec, spec_path);
    job->spec_path = spec_path;
    job->definition = EncodeDefinition(spec);
    job->skip_bad_records = spec["on_bad_record"].Choice({"fail", "skip"}) == 1;
    job->fingerprint["on_bad_record"] = job->skip_bad_records ? "skip" : "fail";
    job->watch = ParseWatch(spec["watch"]);
    const std::vector<Options> inputs = AddInputs(spec.Required("input"), folder, *job);
    AddStages(spec, inputs, folder, *job);
    AddInputsToFingerprint(inputs, *job);
    job->output =
        ParseOutput(spec["output"], DestinationOf(overrides), folder, job->reducer.header);
    job->state = OverriddenState(StateOf(spec, folder, job->name), *job, overrides);

    job->own_paths = {StateOf(written, folder, job->name)};
    const Options own_output = LongForm(written["output"], "path")["path"];
    if (own_output.Text("-") != "-") job->own_paths.push_back(ResolvePath(own_output, folder));
    CheckPaths(spec, *job);
    return job;
  }

 private:
  static fs::path Identity(const fs::path& path) {
    std::error_code error;
    fs::path resolved = fs::canonical(path, error);
    return error ? path : resolved;
  }

  // Returns the mapping of each.
  std::vector<Options> AddInputs(const Options& list, const fs::path& folder, Job& job) {
    std::vector<Options> inputs = OneOrMany(list);
    if (inputs.empty() || inputs.size() > kMaxInputs) {
      list.Fail(fmt::format("a job takes 1 to {} inputs; a folder or a glob covers many files",
                            kMaxInputs));
    }
    for (Options& options : inputs) {
      options = LongForm(options, "path");
      InputSpec input = ParseInput(options, folder);
      input.name = options["name"].Text(
          inputs.size() == 1 ? "input" : fmt::format("input{}", job.inputs.size() + 1));
      if (std::ranges::count(job.inputs, input.name, &InputSpec::name) != 0) {
        options.Fail("two inputs are named " + Quoted(input.name) + "; rename one");
      }
      job.inputs.push_back(std::move(input));
    }
    return inputs;
  }

  InputSpec ParseInput(const Options& options, const fs::path& folder) {
    CheckInputKeys(options);
    if (options["job"].present()) {
      const std::shared_ptr<const Job> upstream = LoadUpstream(options["job"], folder);
      return {.upstream = upstream, .format = ParseUpstreamFormat(options, *upstream)};
    }
    return {.path = ResolvePath(options["path"], folder),
            .include = Texts(options["include"]),
            .exclude = Texts(options["exclude"]),
            .format = ParseFormat(options),
            .encoding = ParseEncoding(options["encoding"]),
            .append_only = options["append_only"].Flag(false)};
  }

  std::shared_ptr<const Job> LoadUpstream(const Options& spec, const fs::path& folder) {
    const fs::path path = ResolvePath(spec, folder);
    const fs::path identity = Identity(path);
    std::error_code error;
    if (!fs::is_regular_file(path, error)) {
      spec.Fail("there is no spec at " + Printable(path.string()) +
                "; `job` takes the path of one");
    }
    if (const auto first = std::ranges::find(open_, identity); first != open_.end()) {
      std::string cycle;
      for (auto at = first; at != open_.end(); ++at) cycle += at->filename().string() + " -> ";
      spec.Fail("jobs cannot read each other in a cycle: " +
                Printable(cycle + identity.filename().string()));
    }
    if (open_.size() >= kMaxChain) {
      spec.Fail(fmt::format("the chain is past the limit of {} jobs", kMaxChain));
    }
    if (!loaded_.contains(path)) loaded_[path] = Load(path, {});
    return loaded_[path];
  }

  std::vector<fs::path> open_;  // the specs being loaded, each an input of the one before
  std::map<fs::path, std::shared_ptr<const Job>> loaded_;
};

}  // namespace

std::shared_ptr<const Job> LoadJob(const fs::path& spec, const Overrides& overrides) {
  return Loader().Load(spec, overrides);
}

std::shared_ptr<const Job> MakeJob(const Options& spec, const fs::path& folder) {
  return Loader().Build(spec, {}, {}, ResolvePath(Options::Scalar("."), folder));
}

}  // namespace refold
