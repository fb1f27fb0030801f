#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runner/daemon/http.h"
#include "runner/daemon/roster.h"

namespace refold {

// A request that has found its route. A handler may throw; see ErrorResponse.
struct Call {
  Request request;
  Roster& roster;
  std::shared_ptr<WatchedJob> job;  // the one that {job} named
  std::vector<std::string> rest;    // the segments that {rest} stood for

  // The job's latest generation. Throws what becomes a 503 if there is none yet.
  std::shared_ptr<const View> OpenView() const;
};

// In a pattern such as "/v1/jobs/{job}/keys/{rest}", {job} is a job's name, or on a job's socket
// "-" for that job, and {rest} is one or more segments.
class Router {
 public:
  using Handler = std::function<Response(const Call&)>;
  using Attempt = std::function<std::optional<Response>(const Call&)>;
  // Runs on the job's own thread, between updates. Its arguments and result are any bytes.
  using Action = std::function<std::string(JobWriter& writer, std::string_view arguments)>;
  using RunOnWorker = std::function<void(std::function<void()>)>;

  Router(Roster& roster, RunOnWorker run_on_worker)
      : roster_(roster), run_on_worker_(std::move(run_on_worker)) {}

  // Runs on the event loop, so it must take microseconds.
  void GetQuickly(std::string_view pattern, const Handler& handler);
  // Runs on a worker, unless `first`, on the event loop, has an answer.
  void Get(std::string_view pattern, Handler handler, Attempt first = nullptr);
  // Runs on a worker, for the owner only.
  void Post(std::string_view pattern, Handler handler);
  // POST /v1/jobs/{job}/NAME, for the owner only; see AskDaemon. Specs are read again first.
  void AddAction(std::string_view name, Action action);

  void Handle(Request request, const Reply& reply) const;

 private:
  struct Route {
    std::vector<std::string> pattern;
    Attempt quick;
    Handler slow;
    Action action;
    bool writes = false;
  };

  void Add(std::string_view pattern, Route route);
  std::optional<Response> Dispatch(const std::shared_ptr<Call>& call, const Reply& reply) const;
  std::optional<Response> Bind(const Route& route, Call& call) const;
  void Finish(const Route& route, const Call& call, const Reply& reply) const;

  Roster& roster_;
  RunOnWorker run_on_worker_;
  std::vector<Route> routes_;
};

}  // namespace refold
