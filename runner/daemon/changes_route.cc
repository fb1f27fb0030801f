#include <fmt/core.h>

#include "runner/daemon/routes.h"
#include "runner/query/changes.h"

namespace refold {
namespace {

// The feed as server-sent events. Between two pieces it holds only its place, so a slow client
// costs nothing until the feed's retention overtakes it, and then gets a reset.
class EventStream final : public BodyStream {
 public:
  EventStream(const Call& call, ChangeReader reader)
      : roster_(call.roster), job_(call.job), reader_(std::move(reader)) {}

  bool IsReady() const override {
    const std::shared_ptr<const View> view = job_->view();
    return view ? reader_.IsBehind(*view) : IsRemoved();
  }

  std::optional<std::string> Read() override {
    constexpr size_t kPieceBytes = size_t{32} << 10;
    if (IsRemoved()) return {};
    const std::shared_ptr<const View> view = job_->view();
    std::string events;
    while (view && reader_.IsBehind(*view) && events.size() < kPieceBytes) {
      const bool ended = reader_.ReadSome(
          *view, [&](const Json& change) { events += fmt::format("data: {}\n\n", change.text()); });
      // Only now, so that a client that is cut off within a generation gets all of it again.
      if (ended) events += fmt::format("id: {}\n\n", reader_.generation());
      if (!ended) break;
    }
    return events;
  }

  std::string KeepAlive() const override { return ":\n\n"; }

 private:
  bool IsRemoved() const { return roster_.FindByName(job_->name()) != job_; }

  const Roster& roster_;
  std::shared_ptr<WatchedJob> job_;
  ChangeReader reader_;
};

Response Follow(const Call& call) {
  std::optional<uint64_t> since = call.request.Number("since");
  if (const std::string_view last = call.request.Header("last-event-id"); !last.empty())
    since = ParseWholeNumber("Last-Event-ID", last);
  const ChangeReader reader(since, call.job->view().get());
  return {.content_type = "text/event-stream",
          .body = fmt::format("id: {}\n\n", reader.generation()),
          .stream = std::make_shared<EventStream>(call, reader)};
}

}  // namespace

void AddChangesRoute(Router& router) { router.GetQuickly("/v1/jobs/{job}/changes", Follow); }

}  // namespace refold
