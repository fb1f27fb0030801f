#include "runner/spec/overrides.h"

#include <algorithm>
#include <map>

#include "runner/spec/settings.h"
#include "storage/base/hash.h"

namespace refold {
namespace {

std::string_view KeyOf(std::string_view setting) { return setting.substr(0, setting.find('=')); }

bool Sets(const Overrides& overrides, std::string_view key) {
  return std::ranges::count(overrides.settings, key, KeyOf) != 0;
}

bool SettingChangesResult(std::string_view setting) {
  const std::string_view key = KeyOf(setting);
  const std::string_view section = key.substr(0, key.find('.'));
  return section == "mapper" || section == "reducer" || section == "on_bad_record" ||
         (section == "input" && !key.ends_with(".append_only"));
}

bool ChangesResult(const Overrides& overrides) {
  return overrides.input || std::ranges::any_of(overrides.settings, SettingChangesResult);
}

// The inputs with `path` in place of theirs, where that can mean only one thing.
Options WithInputPath(const Options& input, const Options& path) {
  std::vector<Options> inputs = OneOrMany(input);
  const auto is_mapping = [](const Options& item) {
    return item.kind() == Options::Kind::kMapping;
  };
  if (std::ranges::none_of(inputs, is_mapping)) return path;
  const std::string first = LongForm(inputs.front(), "path")["path"].Text("");
  for (Options& item : inputs) {
    item = LongForm(item, "path");
    if (item["job"].present()) {
      path.Fail("this job reads another job, not files; change the input in that job's spec");
    }
    if (item["path"].Text("") != first) {
      path.Fail("the spec has several inputs; say which, as in --set input.2.path=PATH");
    }
    item.Set("path", path);
  }
  return Options::List(std::move(inputs), input.place());
}

}  // namespace

Options WithOverrides(const Options& spec, const Overrides& overrides) {
  Options changed = spec;
  // First, so that it sees the inputs as they were written.
  if (overrides.input) {
    changed.Set("input",
                WithInputPath(spec["input"], Options::Scalar(*overrides.input, "--input")));
  }
  for (const std::string& setting : overrides.settings) changed = WithSetting(changed, setting);
  return changed;
}

Options DestinationOf(const Overrides& overrides) {
  if (overrides.output) return Options::Scalar(*overrides.output, "--output");
  if (Sets(overrides, "output") || Sets(overrides, "output.path")) return {};
  const bool reshapes = std::ranges::any_of(overrides.settings, [](const std::string& setting) {
    return setting.starts_with("output.");
  });
  return reshapes || ChangesResult(overrides) ? Options::Scalar("-") : Options();
}

std::filesystem::path OverriddenState(const std::filesystem::path& state, const Job& job,
                                      const Overrides& overrides) {
  constexpr size_t kHashChars = 12;
  if (overrides.state) return ResolvePath(Options::Scalar(*overrides.state, "--state"), {});
  if (Sets(overrides, "state") || !ChangesResult(overrides)) return state;

  std::map<std::string_view, std::string_view> settings;
  for (const std::string& setting : overrides.settings) {
    if (SettingChangesResult(setting)) settings[KeyOf(setting)] = setting;
  }
  std::string identity = state.filename();
  for (const auto& [key, setting] : settings) (identity += '\0') += setting;
  for (const InputSpec& input : job.inputs) {
    (identity += '\0') += input.upstream ? input.upstream->spec_path : input.path;
  }
  // Hidden, so that no job takes it for input.
  std::filesystem::path folder = state.parent_path();
  if (folder.filename() != ".refold") folder /= ".refold";
  return folder / (job.name + "@" + DigestOf(identity).Hex().substr(0, kHashChars));
}

}  // namespace refold
