#include "runner/output/report.h"

#include <fmt/core.h>

#include <algorithm>

#include "storage/base/text.h"

namespace refold {

Json ReportAsJson(const UpdateReport& report) {
  const FileCounts& files = report.files;
  Json json =
      Json::Object()
          .Add("job", report.job)
          .Add("generation", report.generation)
          .Add("files", Json::Object()
                            .Add("added", files.added)
                            .Add("changed", files.changed)
                            .Add("removed", files.removed)
                            .Add("unchanged", files.unchanged)
                            .Add("held", files.held))
          .Add("bytes_read", report.bytes_read)
          .Add("bytes_mapped", report.bytes_mapped)
          .Add("records_mapped", report.records_mapped)
          .Add("keys_reduced", report.keys_reduced)
          .Add("keys_changed", report.keys_changed)
          .Add("keys_total", report.keys_total)
          .Add("counters", Json::ObjectOf(report.counters))
          .Add("seconds",
               Json::Raw(fmt::format("{:.4f}", static_cast<double>(report.total_nanos) / 1e9)))
          .Add("records_skipped", report.skipped_records);
  if (report.shards > 0) {
    json.Add("shards", report.shards).Add("shards_updated", report.shards_updated);
  }
  return json;
}

std::string FormatNanos(int64_t nanos) {
  const double millis = static_cast<double>(nanos) / 1e6;
  return millis < 1000 ? fmt::format("{:.{}f} ms", millis, millis < 10 ? 1 : 0)
                       : fmt::format("{:.2f} s", millis / 1000);
}

std::string_view InputUnit(const Job& job) {
  const bool reads_files =
      std::ranges::any_of(job.inputs, [](const InputSpec& input) { return !input.upstream; });
  return reads_files ? "file" : "row range";
}

std::string Summarize(const UpdateReport& report, std::string_view unit) {
  std::string files;
  for (const auto& [count, what] : {std::pair(report.files.added, "added"),
                                    {report.files.changed, "changed"},
                                    {report.files.removed, "removed"},
                                    {report.files.held, "held"},
                                    {report.files.unchanged, "unchanged"}}) {
    if (count > 0) {
      files += fmt::format("{} {}",
                           files.empty() ? Counted(count, unit) : fmt::format(", {}", count), what);
    }
  }
  std::string line = fmt::format(
      "{}: generation {}{}; {}; ", Printable(report.job), report.generation,
      report.is_new_generation ? "" : " is up to date", files.empty() ? "no input files" : files);
  if (report.is_new_generation) {
    line +=
        fmt::format("mapped {} ({}); reduced {}; ", FormatBytes(report.bytes_mapped),
                    Counted(report.records_mapped, "record"), Counted(report.keys_reduced, "key"));
  }
  line += Counted(report.keys_total, "key") + " in all";
  if (report.shards > 0) {
    line +=
        fmt::format("; updated {} of {}", report.shards_updated, Counted(report.shards, "shard"));
  }
  if (report.skipped_records > 0) {
    line += fmt::format("; {} skipped", Counted(report.skipped_records, "bad record"));
  }
  for (const auto& [name, amount] : report.counters) {
    line += fmt::format("; {}={}", Printable(name), amount);
  }
  return line + "; " + FormatNanos(report.total_nanos);
}

}  // namespace refold
