#include "runner/daemon/routes.h"

namespace refold {
namespace {

Response ListJobs(const Call& call) {
  Json jobs = Json::Array();
  for (const std::shared_ptr<WatchedJob>& job : call.roster.jobs()) jobs.Add(job->Describe());
  return JsonResponse(Json::Object()
                          .Add("jobs", jobs)
                          .Add("spec_errors", Json::ArrayOf(call.roster.spec_problems())));
}

Response Health(const Call& call) {
  std::vector<std::string> problems;
  for (const std::shared_ptr<WatchedJob>& job : call.roster.jobs()) {
    const JobStatus status = job->status();
    for (const std::string& problem : {status.update_problem, status.output_problem}) {
      if (!problem.empty()) problems.push_back(job->name() + ": " + problem);
    }
    for (const std::string& problem : status.held) {
      problems.push_back(job->name() + ": held: " + problem);
    }
  }
  return JsonResponse(Json::Object()
                          .Add("healthy", problems.empty())
                          .Add("problems", Json::ArrayOf(problems))
                          .Add("spec_errors", Json::ArrayOf(call.roster.spec_problems())),
                      problems.empty() ? 200 : 503);
}

}  // namespace

void AddStatusRoutes(Router& router) {
  router.GetQuickly("/v1/jobs", ListJobs);
  router.GetQuickly("/v1/jobs/{job}",
                    [](const Call& call) { return JsonResponse(call.job->Describe()); });
  router.GetQuickly("/healthz", Health);
}

}  // namespace refold
