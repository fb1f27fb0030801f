#include "runner/daemon/router.h"

#include <algorithm>
#include <ranges>

#include "jobs/names.h"
#include "storage/base/text.h"

namespace refold {
namespace {

constexpr std::string_view kJob = "{job}";
constexpr std::string_view kRest = "{rest}";

bool Matches(const std::vector<std::string>& pattern, std::span<const std::string> path) {
  if (!pattern.empty() && pattern.back() == kRest) {
    path = path.first(std::min(path.size(), pattern.size()));
  } else if (path.size() == pattern.size() + 1 && path.back().empty()) {
    path = path.first(pattern.size());
  }
  return std::ranges::equal(pattern, path, [](const std::string& wanted, const std::string& given) {
    return wanted == given || wanted == kJob || wanted == kRest;
  });
}

}  // namespace

std::shared_ptr<const View> Call::OpenView() const {
  if (std::shared_ptr<const View> view = job->view()) return view;
  const std::string problem = job->status().update_problem;
  throw Error(job->name() + " has no results yet" + (problem.empty() ? "" : ": " + problem),
              Error::Kind::kInterrupted);
}

void Router::Add(std::string_view pattern, Route route) {
  for (const auto segment : std::views::split(pattern.substr(1), '/'))
    route.pattern.emplace_back(segment.begin(), segment.end());
  routes_.push_back(std::move(route));
}

void Router::GetQuickly(std::string_view pattern, const Handler& handler) {
  Add(pattern, {.quick = handler});
}

void Router::Get(std::string_view pattern, Handler handler, Attempt first) {
  Add(pattern, {.quick = std::move(first), .slow = std::move(handler)});
}

void Router::Post(std::string_view pattern, Handler handler) {
  Add(pattern, {.slow = std::move(handler), .writes = true});
}

void Router::AddAction(std::string_view name, Action action) {
  Add("/v1/jobs/{job}/" + std::string(name), {.action = std::move(action), .writes = true});
}

void Router::Handle(Request request, const Reply& reply) const {
  const auto call = std::make_shared<Call>(Call{std::move(request), roster_});
  std::optional<Response> response;
  try {
    call->request.ParseTarget();
    response = Dispatch(call, reply);
  } catch (const std::exception& failure) {
    response = ErrorResponse(failure);
  }
  if (response) reply(*std::move(response));
}

// Nothing if a worker will reply.
std::optional<Response> Router::Dispatch(const std::shared_ptr<Call>& call,
                                         const Reply& reply) const {
  const Request& request = call->request;
  const auto route = std::ranges::find_if(
      routes_, [&](const Route& candidate) { return Matches(candidate.pattern, request.path); });
  if (route == routes_.end()) {
    return ErrorResponse(404, "there is nothing at this path; /v1/jobs lists the jobs");
  }
  const bool allowed = route->writes ? request.method == "POST" && !request.socket_state.empty()
                                     : request.method == "GET";
  if (!allowed) {
    Response response = ErrorResponse(
        405, route->writes ? "this takes a POST on the job's socket" : "this takes a GET");
    response.headers = {{"Allow", route->writes ? "POST" : "GET, HEAD"}};
    return response;
  }
  std::optional<Response> response = Bind(*route, *call);
  if (!response && route->quick) response = route->quick(*call);
  if (!response) run_on_worker_([this, route, call, reply] { Finish(*route, *call, reply); });
  return response;
}

// Fills in the call, or says why it cannot.
std::optional<Response> Router::Bind(const Route& route, Call& call) const {
  const std::vector<std::string>& path = call.request.path;
  for (size_t i = 0; i < route.pattern.size(); ++i) {
    if (route.pattern[i] == kRest) call.rest.assign(path.begin() + i, path.end());
    if (route.pattern[i] != kJob) continue;
    const bool own = path[i] == "-" && !call.request.socket_state.empty();
    call.job = own ? roster_.FindByState(call.request.socket_state) : roster_.FindByName(path[i]);
    if (call.job) continue;
    if (own) return ErrorResponse(503, "the daemon no longer runs this job");
    std::vector<std::string> names;
    for (const std::shared_ptr<WatchedJob>& job : roster_.jobs()) names.push_back(job->name());
    return ErrorResponse(404, "unknown job " + Quoted(path[i]) + Suggestion(path[i], names));
  }
  return {};
}

void Router::Finish(const Route& route, const Call& call, const Reply& reply) const {
  try {
    if (route.slow) return reply(route.slow(call));
    roster_.Reload();
    call.job->agenda().Add(
        {[&route, arguments = call.request.body](JobWriter& writer) {
           return route.action(writer, arguments);
         },
         [reply](std::string result) {
           reply({.content_type = "application/octet-stream", .body = std::move(result)});
         },
         [reply](const Error& error) { reply(ErrorResponse(error)); }});
  } catch (const std::exception& failure) {
    reply(ErrorResponse(failure));
  }
}

}  // namespace refold
