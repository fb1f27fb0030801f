#include <algorithm>

#include "jobs/names.h"
#include "runner/daemon/job_writer.h"
#include "runner/daemon/routes.h"
#include "runner/inspect/inspect.h"
#include "runner/inspect/page_files.h"
#include "runner/inspect/upkeep.h"
#include "storage/base/text.h"

namespace refold {
namespace {

constexpr std::string_view kPagePolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'";

std::string MediaTypeOf(std::string_view name) {
  if (name.ends_with(".svg")) return "image/svg+xml";
  const std::string_view extension = name.substr(name.rfind('.') + 1);
  return "text/" + std::string(extension == "js" ? "javascript" : extension) + "; charset=utf-8";
}

Response ServePage(std::string_view name) {
  const std::span<const PageFile> files = PageFiles();
  const auto file = std::ranges::find(files, name, &PageFile::name);
  if (file == files.end()) return ErrorResponse(404, "the status page has no such file");
  return {.content_type = MediaTypeOf(name),
          .body = std::string(file->text),
          .headers = {{"Content-Security-Policy", std::string(kPagePolicy)},
                      {"Cache-Control", "no-cache"}}};
}

Response Inspect(const Call& call) {
  const Request& request = call.request;
  request.CheckParameters({"key", "prefix", "from", "to", "limit", "offset"});
  const InspectView& inspect = InspectView::Named(Joined(call.rest, "/"));
  const std::shared_ptr<const View> view = call.OpenView();
  // One thread and little memory, so that it need not wait for a share, nor slow the updates.
  const Question question{
      .key = request.Parameters("key"),
      .range = KeysBetween(view->job(), request.Parameters("prefix"), request.Parameters("from"),
                           request.Parameters("to")),
      .offset = request.Number("offset").value_or(0),
      .limit = request.Number("limit"),
      .limits = Limits::For(Limits::kLeastMemory)};
  const Sheet sheet = inspect.Answer(*view, question, Monitor());
  return sheet.failed() ? ErrorResponse(404, "key not found") : JsonResponse(sheet.AsJson());
}

Response BackUpJob(const Call& call) {
  const std::filesystem::path folder = call.request.body;
  if (!folder.is_absolute()) {
    throw Error("the body must be the absolute path of a new or empty folder", Error::Kind::kUsage);
  }
  return JsonResponse(BackUp(*call.OpenView(), folder, Monitor()).AsJson());
}

}  // namespace

void AddInspectRoutes(Router& router) {
  router.GetQuickly("/", [](const Call& /*call*/) { return ServePage("index.html"); });
  router.GetQuickly("/page/{rest}",
                    [](const Call& call) { return ServePage(Joined(call.rest, "/")); });
  router.Get("/v1/jobs/{job}/inspect/{rest}", Inspect);
  router.Post("/v1/jobs/{job}/backup", BackUpJob);
  router.AddAction("compact", [](JobWriter& writer, std::string_view format) {
    const Sheet sheet = Compact(*writer.job(), writer.store());
    return sheet.Format(/*as_json=*/format != "text");
  });
}

}  // namespace refold
