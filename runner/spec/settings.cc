#include "runner/spec/settings.h"

#include <algorithm>
#include <cstdlib>

#include "refold/error.h"
#include "runner/spec/yaml.h"
#include "storage/base/text.h"

namespace refold {
namespace {

// Plain text stays as it is typed, so that `|` or `,` needs no quotes of YAML's.
Options ParseValue(const std::string& text, const std::string& place) {
  if (text == "null") return Options::Null(text, place);
  if (text.size() > 1 && text.find_first_of("[{\"'") == 0) return ParseYamlValue(text, place);
  return Options::Scalar(text, place);
}

// The key that a short form stands for.
std::string ShortFormKey(std::string_view owner) {
  if (owner == "input" || owner == "output") return "path";
  if (owner == "mapper" || owner == "reducer") return "type";
  if (owner == "key" || owner == "value") return "field";
  return owner == "columns" ? "of" : "eq";
}

// `node`, which stands under the key `owner`, with `value` at the dotted `path` below it.
Options With(const Options& node, std::string_view owner, std::string_view path,
             const Options& value) {
  if (path.empty()) return value;
  const std::string key(path.substr(0, path.find('.')));
  const std::string_view rest = path.substr(std::min(key.size() + 1, path.size()));
  const bool is_position =
      key.find_first_not_of("0123456789") == std::string::npos && owner != "where";
  std::vector<Options> items = OneOrMany(node);
  auto item = std::ranges::find_if(items, [&](const Options& candidate) {
    return !rest.empty() && candidate["name"].Text("") == key && !owner.empty();
  });
  if (is_position) {
    const int64_t position = Options::Scalar(key, value.place()).Integer(0, 1, std::ssize(items));
    item = items.begin() + position - 1;
  }
  if (item != items.end()) {
    *item = With(*item, owner, rest, value);
    return Options::List(std::move(items), node.place());
  }
  if (node.kind() == Options::Kind::kList) {
    for (Options& each : items) each = With(each, owner, path, value);
    return Options::List(std::move(items), node.place());
  }
  Options mapping =
      node.present() ? LongForm(node, ShortFormKey(owner)) : Options::Mapping(value.place());
  Options entry = With(mapping[key], key, rest, value);
  return mapping.Set(key, std::move(entry), value.place());
}

}  // namespace

Options LongForm(const Options& value, const std::string& key) {
  if (value.kind() == Options::Kind::kMapping) return value;
  return Options::Mapping(value.place()).Set(key, value);
}

std::vector<Options> OneOrMany(const Options& value) {
  if (value.kind() != Options::Kind::kList) return {value};
  return {value.items().begin(), value.items().end()};
}

Options WithSetting(const Options& spec, std::string_view setting) {
  constexpr ptrdiff_t kMostDots = 16;
  const size_t equals = setting.find('=');
  const std::string path(setting.substr(0, equals));
  if (equals == std::string_view::npos || ("." + path + ".").find("..") != std::string::npos ||
      std::ranges::count(path, '.') > kMostDots) {
    throw Error("--set " + Quoted(setting) + ": expected KEY=VALUE, such as mapper.date=2012-09-12",
                Error::Kind::kUsage);
  }
  return With(spec, "", path, ParseValue(std::string(setting.substr(equals + 1)), "--set " + path));
}

std::filesystem::path ResolvePath(const Options& path, const std::filesystem::path& folder) {
  std::string text = path.Text();
  if (text.empty() || text.find('\0') != std::string::npos)
    path.Fail(Quoted(text) + " is not a path");
  const char* home = std::getenv("HOME");
  if (text.starts_with("~/") && home != nullptr) text.replace(0, 1, home);
  const bool from_command_line = path.place().starts_with("--");
  const std::filesystem::path normal =
      std::filesystem::absolute(from_command_line ? std::filesystem::path(text) : folder / text)
          .lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

}  // namespace refold
