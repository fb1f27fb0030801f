#include "runner/spec/format_spec.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "jobs/names.h"
#include "runner/input/format.h"
#include "storage/base/text.h"

namespace refold {
namespace {

using Type = FormatSpec::Type;

const Description& Describe(Type type) { return FormatDescriptions()[static_cast<size_t>(type)]; }

bool HasOption(const Description& format, const std::string& key) {
  return std::ranges::find(format.options, key, &OptionInfo::name) != format.options.end();
}

void CheckKeysFit(const Options& input, Type type) {
  for (const Options& entry : input.items()) {
    std::vector<std::string> owners;
    for (const Description& format : FormatDescriptions()) {
      if (HasOption(format, entry.key())) owners.push_back(format.name);
    }
    if (owners.empty() || !entry.present() || HasOption(Describe(type), entry.key())) continue;
    Options::Null({}, entry.key_place())
        .Fail(fmt::format("the {} format has no `{}`; remove it, or set `format` to {}",
                          Describe(type).name, entry.key(), Joined(owners, " or ")));
  }
}

std::string ParseDelimiter(const Options& delimiter) {
  static const std::map<std::string, std::string> aliases = {{"tab", "\t"},      {"\\t", "\t"},
                                                             {"space", " "},     {"comma", ","},
                                                             {"semicolon", ";"}, {"pipe", "|"}};
  // Without quotes, YAML takes a tab, # or ~ for null.
  if (delimiter.key().empty() || (!delimiter.present() && delimiter.Canonical() == "null"))
    return "";
  const std::string text = delimiter.Text("");
  if (text.empty() || text.find_first_of("\r\n") != std::string::npos) {
    delimiter.Fail(
        "a delimiter cannot be empty or hold a line break; put one such as \"|\" in quotes");
  }
  const auto alias = aliases.find(text);
  return alias == aliases.end() ? text : alias->second;
}

std::vector<std::string> ParseNullValues(const Options& values) {
  std::vector<std::string> texts;
  texts.reserve(values.items().size());
  for (const Options& value : values.items()) texts.push_back(value.Text());
  std::ranges::sort(texts);
  return texts;
}

void ParseValueSpelling(const Options& input, FormatSpec& format) {
  if (input["decimal"].present()) {
    format.decimal = input["decimal"].Choice({".", ",", "point", "comma"}) % 2 == 0 ? '.' : ',';
  }
  const Options& null_values = input["null_values"];
  if (null_values.present() || !null_values.items().empty()) {
    format.null_values = ParseNullValues(null_values);
  }
}

}  // namespace

std::optional<char> MarkPassedOn(const Job& job) {
  const auto has_commas = [](const InputSpec& input) { return input.format.decimal == ','; };
  const auto may_have_commas = [](const InputSpec& input) {
    return input.format.decimal ? input.format.decimal != '.' : input.format.delimiter == ";";
  };
  if (std::ranges::all_of(job.inputs, has_commas)) return ',';
  if (std::ranges::any_of(job.inputs, may_have_commas)) return Decimal::kEitherMark;
  return {};
}

const std::vector<Description>& FormatDescriptions() {
  static const std::vector<Description> formats = [] {
    const std::vector<OptionInfo> common = {
        {"skip_rows", "Lines to pass over at the start of each file"},
        {"decimal", "The decimal mark of numbers: \".\" or \",\""},
        {"null_values", "Texts that stand for no value; by default the empty field"}};
    const std::vector<OptionInfo> table = {
        {"delimiter", "What separates fields: text, or tab, space, comma, semicolon, pipe"},
        {"header", "Whether each file starts with the names of its fields"},
        {"total_rows", "A row such as Total,,12: fail, ignore or read", "fail"},
        {"pad_short_rows", "Give null for the fields that a row lacks at its end", "false"}};
    std::vector<Description> all = {
        {"text", "Lines, with fields split at runs of spaces and tabs", table},
        {"csv", "Comma-separated values, as in RFC 4180", table},
        {"tsv", "Tab-separated values", table},
        {"jsonl",
         "A JSON value per line; fields are paths such as a.b[0]",
         {{"each", "The path of an array: a record for each element"}}},
        {"regex",
         "Lines that match a pattern; fields are its groups",
         {{"pattern", "An unanchored RE2 pattern with named groups"},
          {"unmatched", "A line that does not match: fail or ignore", "fail"}}},
        {"access_log",
         "Common and combined web logs: ip user time method path query protocol status bytes "
         "referrer agent"}};
    for (Description& format : all) {
      format.options.insert(format.options.end(), common.begin(), common.end());
    }
    return all;
  }();
  return formats;
}

std::vector<std::string> FormatKeys() {
  std::vector<std::string> keys = {"format"};
  for (const Description& format : FormatDescriptions()) {
    for (const OptionInfo& option : format.options) {
      if (std::ranges::find(keys, option.name) == keys.end()) keys.push_back(option.name);
    }
  }
  return keys;
}

FormatSpec ParseFormat(const Options& input) {
  FormatSpec format;
  format.type = static_cast<Type>(
      input["format"].Choice({"text", "csv", "tsv", "jsonl", "regex", "access_log"}));
  CheckKeysFit(input, format.type);
  format.place = input.place();
  format.delimiter = ParseDelimiter(input["delimiter"]);
  format.header = input["header"].Flag(false);
  format.total_rows =
      static_cast<FormatSpec::TotalRows>(input["total_rows"].Choice({"fail", "ignore", "read"}));
  format.pad_short_rows = input["pad_short_rows"].Flag(false);
  if (input["skip_rows"].present()) format.skip_rows = input["skip_rows"].Integer(0, 0, INT64_MAX);
  ParseValueSpelling(input, format);
  if (format.type == Type::kRegex) {
    format.pattern = input.Required("pattern").Text();
    format.place = input["pattern"].place();
  }
  format.ignore_unmatched = input["unmatched"].Choice({"fail", "ignore"}) == 1;
  format.each = input["each"].Text("");
  return format;
}

FormatSpec ParseUpstreamFormat(const Options& input, const Job& upstream) {
  FormatSpec format{.type = Type::kUpstream,
                    .decimal = MarkPassedOn(upstream),
                    .null_values = {},
                    .upstream_columns = upstream.reducer.header};
  ParseValueSpelling(input, format);
  return format;
}

bool GivesNulls(const FormatSpec& format) {
  // A run of blanks never leaves an empty field.
  return format.type != Type::kText || !format.delimiter.empty() || format.header ||
         format.pad_short_rows || !std::ranges::all_of(format.null_values, &std::string::empty);
}

void FitFormat(const Options& input, const MapperTraits& mapper, const FieldList& fields,
               FormatSpec& format) {
  if (format.type == Type::kText && format.delimiter.empty()) {
    format.delimiter = mapper.default_delimiter;
  }
  if ((format.type == Type::kCsv || format.type == Type::kTsv) && !input["header"].present()) {
    format.header = std::ranges::any_of(fields.fields(), [](const FieldRef& field) {
      return field.number == 0 && field.name != FieldRef::kFile;
    });
    if (!format.header) {
      input["format"].Fail(
          "the spec names no field, so it must say whether files start with a "
          "header: add `header: true` or `header: false` to the input");
    }
  }
  format.raw_lines = mapper.takes_text && format.type == Type::kText && !format.header;
  MakeFormat(format, fields);
}

void AddToFingerprint(const FormatSpec& format, const std::string& prefix,
                      Fingerprint& fingerprint) {
  const auto add = [&](const char* key, const std::string& value) {
    if (!value.empty()) fingerprint[prefix + key] = value;
  };
  std::vector<Options> null_values;
  null_values.reserve(format.null_values.size());
  for (const std::string& text : format.null_values) null_values.push_back(Options::Scalar(text));
  const bool is_upstream = format.type == Type::kUpstream;
  add("format", is_upstream ? "" : Describe(format.type).name);
  add("delimiter", format.delimiter);
  add("header", format.header ? "true" : "");
  add("pad_short_rows", format.pad_short_rows ? "true" : "");
  add("total_rows", std::array{"", "ignore", "read"}.at(static_cast<size_t>(format.total_rows)));
  add("skip_rows", format.skip_rows ? std::to_string(*format.skip_rows) : "");
  add("decimal", format.decimal ? std::string(1, *format.decimal) : "");
  if (is_upstream ? !null_values.empty() : format.null_values != FormatSpec().null_values) {
    add("null_values", Options::List(null_values).Canonical());
  }
  add("pattern", format.pattern);
  add("unmatched", format.ignore_unmatched ? "ignore" : "");
  add("each", format.each);
}

}  // namespace refold
