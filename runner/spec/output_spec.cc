#include "runner/spec/output_spec.h"

#include <fmt/core.h>

#include <algorithm>

#include "jobs/fields/filter.h"
#include "jobs/names.h"
#include "runner/spec/settings.h"
#include "storage/base/text.h"

namespace refold {
namespace {

using Format = OutputSpec::Format;

Format ParseFormatName(const Options& format) {
  return static_cast<Format>(format.Choice({"tsv", "csv", "jsonl"}));
}

Format FormatOfFile(const std::filesystem::path& path) {
  const std::string extension = LowerAscii(path.extension());
  if (extension == ".csv") return Format::kCsv;
  return extension == ".jsonl" || extension == ".ndjson" ? Format::kJsonl : Format::kTsv;
}

void AddSortKeys(const Options& columns, const std::vector<std::string>& header,
                 std::vector<OutputSpec::SortKey>& keys) {
  const std::string_view text = columns.Text();
  // A column's own name may hold a comma.
  const bool whole = std::ranges::count(header, text.substr(text.starts_with('-') ? 1 : 0)) != 0;
  for (size_t at = 0; at <= text.size();) {
    const size_t end = whole ? text.size() : std::min(text.find(',', at), text.size());
    std::string_view name = TrimBlanks(text.substr(at, end - at));
    const bool descending = name.starts_with('-');
    if (descending || name.starts_with('+')) name.remove_prefix(1);
    const FieldRef column =
        whole ? FieldRef{.name = std::string(name), .place = columns.place()}
              : ParseFieldRef(Options::Scalar(std::string(name), columns.place()));
    keys.push_back({FindColumn(header, column), descending});
    at = end + 1;
  }
}

std::string FingerprintOf(const OutputSpec& output, const Options& where,
                          const std::vector<std::string>& header) {
  std::string order;
  for (const OutputSpec::SortKey& key : output.sort_by) {
    order += fmt::format("{}{}", key.descending ? '-' : '+', key.column);
  }
  return fmt::format(
      "format={} header={} escape={} decimals={} sort={} limit={} where={} columns={}",
      static_cast<int>(output.format), output.header, output.escape_formulas,
      output.decimals ? std::to_string(*output.decimals) : "", order,
      output.limit ? std::to_string(*output.limit) : "", where.Canonical(), Joined(header));
}

}  // namespace

OutputSpec ParseOutput(const Options& output, const Options& destination,
                       const std::filesystem::path& folder,
                       const std::vector<std::string>& header) {
  static const std::vector<std::string> keys = {"path",  "format",  "header", "decimals",
                                                "where", "sort_by", "limit",  "escape_formulas"};
  constexpr int64_t kMostDecimals = 38;
  const Options options = LongForm(output, "path");
  options.CheckKeys("output", keys);
  const Options& path = destination.present() ? destination : options["path"];

  OutputSpec spec;
  spec.to_stdout = path.Text("") == "-" || path.Text("") == "/dev/stdout";
  if (path.present() && !spec.to_stdout) spec.path = ResolvePath(path, folder);
  if (std::error_code ignored; std::filesystem::is_directory(spec.path, ignored)) {
    path.Fail("the output " + Printable(spec.path.string()) + " is a folder; name a file in it");
  }
  spec.format = options["format"].present()
                    ? ParseFormatName(options["format"])
                    : FormatOfFile((spec.to_stdout ? options["path"] : path).Text(""));
  spec.header = options["header"].Flag(spec.format == Format::kCsv);
  spec.escape_formulas = options["escape_formulas"].Flag(true);
  if (options["decimals"].present())
    spec.decimals = options["decimals"].Integer(0, 0, kMostDecimals);
  if (options["where"].present()) spec.where = MakeRowFilter(options["where"], header);
  if (options["sort_by"].present()) {
    for (const Options& item : OneOrMany(options["sort_by"]))
      AddSortKeys(item, header, spec.sort_by);
  }
  if (options["limit"].present()) spec.limit = options["limit"].Integer(0, 0, INT64_MAX);
  spec.fingerprint = FingerprintOf(spec, options["where"], header);
  return spec;
}

OutputSpec QueryOutput(const Job& job, const QueryShape& shape) {
  OutputSpec spec{.to_stdout = true,
                  .escape_formulas = job.output.escape_formulas,
                  .decimals = job.output.decimals,
                  .limit = shape.limit};
  spec.format = shape.format ? ParseFormatName(Options::Scalar(*shape.format, "--format"))
                             : FormatOfFile(shape.file.value_or(""));
  spec.header = spec.format == Format::kCsv;
  for (const std::string& columns : shape.sort_by) {
    AddSortKeys(Options::Scalar(columns, "--sort-by"), job.reducer.header, spec.sort_by);
  }
  return spec;
}

}  // namespace refold
