#include "runner/daemon/watched_job.h"

#include "runner/daemon/job_writer.h"
#include "runner/engine/null_fields.h"

namespace refold {
namespace {

Json TextOrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace

void WatchedJob::Start(const JobServices& services) {
  writer_ = std::async(std::launch::async, [this, &services] {
    JobWriter(services, agenda_, board_, output_monitor_).Run();
  });
}

void WatchedJob::Finish(Agenda::Clock::time_point deadline) {
  writer_.wait_until(deadline);
  output_monitor_.stop = true;
  writer_.wait();
}

Json WatchedJob::Describe() const {
  constexpr std::array kActivities = {"starting", "waiting", "rebuilding", "updating", "idle"};
  const JobStatus now = status();
  const std::shared_ptr<const View> result = view();
  const Head none;
  const Head& head = result ? result->head() : none;
  const std::shared_ptr<const Job> spec = job();
  return Json::Object()
      .Add("name", name_)
      .Add("spec", spec->spec_path.string())
      .Add("columns", Json::ArrayOf((result ? result->job() : *spec).reducer.header))
      .Add("generation", head.generation)
      .Add("keys_total", head.keys)
      .Add("files", Json::Object()
                        .Add("total", head.files)
                        .Add("held", head.held)
                        .Add("pending", head.pending))
      .Add("bytes", head.bytes)
      .Add("records", head.records)
      .Add("skipped", head.skipped)
      .Add("counters", Json::ObjectOf(JobCounters(head.counters)))
      .Add("healthy", now.is_healthy())
      .Add("activity", kActivities.at(static_cast<size_t>(now.activity)))
      .Add("lag_seconds", LagSeconds())
      .Add("polling", now.is_polling)
      .Add("waiting_for", TextOrNull(now.waiting_for))
      .Add("error",
           TextOrNull(now.update_problem.empty() ? now.output_problem : now.update_problem))
      .Add("held", Json::ArrayOf(now.held))
      .Add("pending", Json::ArrayOf(now.pending));
}

}  // namespace refold
