#include "runner/spec/stages.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "jobs/names.h"
#include "refold/error.h"
#include "refold/registry.h"
#include "runner/spec/format_spec.h"
#include "runner/spec/settings.h"
#include "storage/base/file.h"
#include "storage/base/hash.h"
#include "storage/base/text.h"
#include "storage/page.h"

namespace refold {
namespace {

std::string DigestOfFile(const std::filesystem::path& path) {
  const File file(path, O_RDONLY | O_NONBLOCK);
  Digester digester;
  std::string block(size_t{1} << 16, '\0');
  const uint64_t size = file.Stat().size;
  for (uint64_t offset = 0; offset < size; offset += block.size()) {
    digester.Add({block.data(), file.ReadAt(offset, block.data(), block.size())});
  }
  return digester.Finish().Hex();
}

// A mapper or a reducer as the spec asks for it.
template <typename Type>
struct Stage {
  Stage(const Options& spec, std::span<const Type> types, const std::string& role,
        std::filesystem::path spec_folder)
      : options(LongForm(spec, "type")), folder(std::move(spec_folder)) {
    const Options& name = options.Required("type");
    const auto found = std::ranges::find(types, LowerAscii(name.Text()),
                                         [](const Type& known) { return LowerAscii(known.name); });
    if (found == types.end()) {
      std::vector<std::string> names;
      names.reserve(types.size());
      for (const Type& known : types) names.push_back(known.name);
      name.Fail(fmt::format("unknown {} {}{}", role, Quoted(name.Text()),
                            Suggestion(name.Text(), names)));
    }
    type = *found;
    std::vector<std::string> keys = {"type"};
    for (const OptionInfo& option : type.options) keys.push_back(option.name);
    options.CheckKeys(fmt::format("the {} {}", type.name, role), keys);
  }

  // For the factory's first call, which also gathers the fingerprint under `setting`.
  SpecContext Checking(const std::string& setting, Job& job) const {
    Fingerprint& fingerprint = job.fingerprint;
    fingerprint[setting] = type.name;
    fingerprint[setting + ".version"] = std::to_string(type.version);
    for (const OptionInfo& option : type.options) {
      const std::string value = options[option.name].Canonical();
      if (option.affects_results && options[option.name].present() &&
          value != option.default_value) {
        fingerprint[fmt::format("{}.{}", setting, option.name)] = value;
      }
    }
    return {folder, [this, setting, &job](const std::filesystem::path& file) {
              try {
                const std::string digest = DigestOfFile(folder / file);
                job.fingerprint[setting + " file " + file.filename().string()] += digest;
                job.depends_on.push_back(folder / file);
              } catch (const Error& error) {
                options.Fail(error.what());
              }
            }};
  }

  // For its later calls.
  SpecContext Running() const {
    return {folder, [](const std::filesystem::path& /*file*/) {}};
  }

  Options options;
  std::filesystem::path folder;
  Type type;
};

std::string DescribeKey(const MapperTraits& mapper) {
  std::vector<std::string> parts;
  parts.reserve(mapper.key.size());
  for (const FieldInfo& part : mapper.key) {
    parts.emplace_back(part.type == FieldInfo::Type::kNumber ? "number" : "text");
  }
  return "(" + Joined(parts) + ")";
}

bool FieldsNullable(const InputSpec& input) { return input.upstream || GivesNulls(input.format); }

void AddReducer(const Stage<ReducerType>& stage, const std::vector<InputInfo>& inputs, Job& job) {
  job.reducer = stage.type.make(stage.options, {stage.Checking("reducer", job), inputs})->Traits();
  if (job.reducer.columns.size() > kMaxColumns) {
    stage.options.Fail(fmt::format(
        "the reducer is past the limit of {} columns; split the job in two", kMaxColumns));
  }
  MakeNamesDistinct(job.reducer.header);
  job.new_reducer = [stage, inputs] {
    return stage.type.make(stage.options, {stage.Running(), inputs});
  };
}

std::function<MapperInstance()> MapperFactory(const Stage<MapperType>& stage, size_t input,
                                              const Job& job) {
  return [stage, input, nullable = FieldsNullable(job.inputs[input]),
          columns = job.reducer.columns] {
    MapperInstance instance;
    instance.mapper = stage.type.make(stage.options, {stage.Running(), instance.fields, nullable});
    for (const Column& column : columns) {
      const bool reads = column.reader && column.only_input.value_or(input) == input;
      instance.readers.push_back(reads ? column.reader(instance.fields) : nullptr);
    }
    return instance;
  };
}

void CheckFields(const Options& options, InputSpec& input) {
  const FieldList fields = input.new_mapper().fields;
  if (input.mapper.takes_text && !fields.fields().empty()) {
    options.Fail(
        "the reducer reads fields of the input, which this mapper does not keep; use a "
        "reducer that takes the mapper's value, such as sum");
  }
  if (input.mapper.whole_files && input.upstream) {
    options.Fail(
        "a job's rows come in no fixed files, so its mapper must take each on its own; "
        "set `per_line: true` if it does");
  }
  if (!input.upstream) {
    FitFormat(options, input.mapper, fields, input.format);
    return;
  }
  for (const FieldRef& field : fields.fields()) FindColumn(input.upstream->reducer.header, field);
}

}  // namespace

std::string InputPrefix(size_t index, size_t inputs) {
  return inputs == 1 ? "input." : fmt::format("input.{}.", index + 1);
}

void AddStages(const Options& spec, const std::vector<Options>& inputs,
               const std::filesystem::path& folder, Job& job) {
  std::vector<Stage<MapperType>> mappers;
  std::vector<InputInfo> infos;
  for (size_t i = 0; i < inputs.size(); ++i) {
    InputSpec& input = job.inputs[i];
    const Options& own = inputs[i]["mapper"];
    const auto& stage = mappers.emplace_back(own.present() ? own : spec.Required("mapper"),
                                             MapperTypes(), "mapper", folder);
    const std::string setting =
        inputs.size() == 1 ? "mapper" : InputPrefix(i, inputs.size()) + "mapper";
    FieldList fields;
    input.mapper =
        stage.type
            .make(stage.options, {stage.Checking(setting, job), fields, FieldsNullable(input)})
            ->Traits();
    if (input.mapper.reads_full_path && !input.upstream) {
      job.fingerprint[InputPrefix(i, inputs.size()) + "path"] =
          input.path.lexically_proximate(folder);
    }
    if (DescribeKey(input.mapper) != DescribeKey(job.inputs.front().mapper)) {
      stage.options.Fail(fmt::format(
          "this input's key is {}, but the first input's is {}; give both the same number of "
          "fields, and `as: number` in both or neither",
          DescribeKey(input.mapper), DescribeKey(job.inputs.front().mapper)));
    }
    infos.push_back({inputs[i]["name"].Text(""), input.mapper});
  }
  const auto has_own_mapper = [](const Options& input) { return input["mapper"].present(); };
  if (spec["mapper"].present() && std::ranges::all_of(inputs, has_own_mapper)) {
    spec["mapper"].Fail(
        "every input has a mapper of its own, so this one would not be used; remove it");
  }
  AddReducer({spec.Required("reducer"), ReducerTypes(), "reducer", folder}, infos, job);
  for (size_t i = 0; i < inputs.size(); ++i) {
    job.inputs[i].new_mapper = MapperFactory(mappers[i], i, job);
    CheckFields(inputs[i], job.inputs[i]);
  }
}

}  // namespace refold
