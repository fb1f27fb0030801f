#include <fmt/core.h>

#include "runner/daemon/routes.h"

namespace refold {
namespace {

struct Sample {
  std::string label;
  JobStatus status;
  Head head;
  double lag_seconds = 0;
};

struct Metric {
  std::string_view name;  // a counter's ends in _total
  std::string_view help;
  double (*read)(const Sample&);
};

template <auto field>
double OfHead(const Sample& sample) {
  return static_cast<double>(sample.head.*field);
}

template <auto field>
double OfTotals(const Sample& sample) {
  return static_cast<double>(sample.status.totals.*field);
}

constexpr auto kMetrics = std::to_array<Metric>({
    {"healthy", "1 unless an update or the output has failed, or a file is held.",
     [](const Sample& sample) { return sample.status.is_healthy() ? 1.0 : 0.0; }},
    {"lag_seconds", "Age of the oldest change that is not in the result.",
     [](const Sample& sample) { return sample.lag_seconds; }},
    {"polling", "1 if the inputs are polled, not watched.",
     [](const Sample& sample) { return sample.status.is_polling ? 1.0 : 0.0; }},
    {"last_commit_timestamp_seconds", "When the latest generation was committed.",
     [](const Sample& sample) { return OfHead<&Head::committed_at>(sample) / 1e9; }},
    {"generation", "The latest generation.", OfHead<&Head::generation>},
    {"keys", "Keys in the result.", OfHead<&Head::keys>},
    {"files", "Input files.", OfHead<&Head::files>},
    {"held_files", "Input files that cannot be used.", OfHead<&Head::held>},
    {"pending_files", "Input files whose end is still being written.", OfHead<&Head::pending>},
    {"input_bytes", "Bytes of input in the result.", OfHead<&Head::bytes>},
    {"skipped_records", "Bad records that are passed over.", OfHead<&Head::skipped>},
    {"updates_total", "Generations committed.", OfTotals<&JobTotals::updates>},
    {"update_failures_total", "Updates that failed.", OfTotals<&JobTotals::failures>},
    {"bytes_read_total", "Bytes read from the inputs.", OfTotals<&JobTotals::bytes_read>},
    {"bytes_mapped_total", "Bytes given to the mapper.", OfTotals<&JobTotals::bytes_mapped>},
    {"records_mapped_total", "Records given to the mapper.", OfTotals<&JobTotals::records_mapped>},
    {"keys_changed_total", "Changes of a key's rows.", OfTotals<&JobTotals::keys_changed>},
});

// A job's name holds no control character.
std::string Label(std::string_view name) {
  std::string label = "job=\"";
  for (const char c : name) {
    if (c == '"' || c == '\\') label += '\\';
    label += c;
  }
  return label + '"';
}

std::string Heading(std::string_view name, std::string_view type, std::string_view help) {
  return fmt::format("# HELP refold_{0} {2}\n# TYPE refold_{0} {1}\n", name, type, help);
}

std::string Line(std::string_view name, std::string_view labels, auto value) {
  return fmt::format("refold_{}{{{}}} {}\n", name, labels, value);
}

std::string Durations(const Sample& sample) {
  const JobTotals& totals = sample.status.totals;
  const auto bucket = [&](const auto& bound, uint64_t count) {
    return Line("update_duration_seconds_bucket", fmt::format("{},le=\"{}\"", sample.label, bound),
                count);
  };
  std::string text;
  for (size_t i = 0; i < JobTotals::kSeconds.size(); ++i) {
    text += bucket(JobTotals::kSeconds[i], totals.updates_within[i]);
  }
  return text + bucket("+Inf", totals.updates) +
         Line("update_duration_seconds_sum", sample.label, totals.seconds) +
         Line("update_duration_seconds_count", sample.label, totals.updates);
}

Response Metrics(const Call& call) {
  std::vector<Sample> samples;
  for (const std::shared_ptr<WatchedJob>& job : call.roster.jobs()) {
    const std::shared_ptr<const View> view = job->view();
    samples.push_back(
        {Label(job->name()), job->status(), view ? view->head() : Head(), job->LagSeconds()});
  }
  std::string text;
  for (const Metric& metric : kMetrics) {
    text +=
        Heading(metric.name, metric.name.ends_with("_total") ? "counter" : "gauge", metric.help);
    for (const Sample& sample : samples) {
      text += Line(metric.name, sample.label, metric.read(sample));
    }
  }
  text += Heading("update_duration_seconds", "histogram", "Time to make a generation.");
  for (const Sample& sample : samples) text += Durations(sample);
  text += Heading("spec_errors", "gauge", "Specs that do not load.");
  text += fmt::format("refold_spec_errors {}\n", call.roster.spec_problems().size());
  return {.content_type = "text/plain; version=0.0.4; charset=utf-8", .body = std::move(text)};
}

}  // namespace

void AddMetricsRoute(Router& router) { router.GetQuickly("/metrics", Metrics); }

}  // namespace refold
