#include <fmt/core.h>

#include <algorithm>

#include "jobs/names.h"
#include "runner/daemon/routes.h"
#include "runner/output/result_json.h"
#include "runner/query/result_cursor.h"
#include "storage/base/text.h"

namespace refold {
namespace {

constexpr size_t kQuickBytes = size_t{64} << 10;
constexpr size_t kMostKeyBytes = size_t{8} << 20;
constexpr size_t kPageBytes = size_t{1} << 20;
constexpr uint64_t kDefaultLimit = 100;
constexpr uint64_t kMostLimit = 10'000;

// Adds the cursor's rows to `packed`. False, and the cursor is spent, if that would pass `most`.
bool ReadRows(ResultCursor& cursor, size_t most, Buffer& packed) {
  RowWriter rows([&](std::string_view piece) {
    packed.Append(piece);
    // Nothing else stops a reducer in the middle of a key.
    if (packed.size() > most) throw Error("too many rows");
  });
  try {
    cursor.WriteRows(rows);
    rows.Flush();
  } catch (const Error&) {
    if (packed.size() <= most) throw;
  }
  return packed.size() <= most;
}

std::string TooLarge() {
  return "its rows are past the limit of " + FormatBytes(kMostKeyBytes) +
         " for one answer; `refold get` prints them";
}

Response Answer(const View& view, Json& body) {
  const std::vector<std::string> warnings = view.Warnings();
  if (!warnings.empty()) body.Add("warnings", Json::ArrayOf(warnings));
  return JsonResponse(body);
}

// Segments beyond the parts of the key can only be slashes in its last part.
std::vector<std::string> PartsOf(const Job& job, std::vector<std::string> segments) {
  const size_t parts = job.key().size();
  if (segments.size() <= parts) return segments;
  segments[parts - 1] = Joined(std::span(segments).subspan(parts - 1), "/");
  segments.resize(parts);
  return segments;
}

// Nothing if the rows are past `most` bytes.
std::optional<Response> LookUp(const View& view, const Call& call, size_t most) {
  const Job& job = view.job();
  const std::vector<std::string> parts = PartsOf(job, call.rest);
  Buffer packed;
  std::string key;
  for (const KeyRange& range : KeysNamed(job, parts)) {
    for (ResultCursor cursor(view, range); cursor.NextKey();) {
      if (key.empty()) key = cursor.key();
      if (!ReadRows(cursor, most, packed)) return {};
    }
  }
  Json body = Json::Object().Add("generation", view.head().generation);
  if (packed.empty()) return JsonResponse(body.Add("error", "key not found"), 404);
  body.Add("key", KeyAsJson(key, job.key().size(), parts.size()))
      .Add("rows", RowsAsJson(job).Format(packed.view()));
  return Answer(view, body);
}

// On the event loop, where the work is sure to be small.
std::optional<Response> LookUpQuickly(const Call& call) {
  const std::shared_ptr<const View> view = call.OpenView();
  const ReducerTraits& reducer = view->job().reducer;
  const bool reads_whole_groups =
      !reducer.store_rows && std::ranges::any_of(reducer.columns, [](const Column& column) {
        return column.kind != Column::Kind::kTotal;
      });
  return reads_whole_groups ? std::nullopt : LookUp(*view, call, kQuickBytes);
}

Response LookUpSlowly(const Call& call) {
  return LookUp(*call.OpenView(), call, kMostKeyBytes).value_or(ErrorResponse(422, TooLarge()));
}

KeyRange RangeOf(const Job& job, const Request& request) {
  request.CheckParameters({"prefix", "after", "limit", "cursor"});
  KeyRange range = KeysWithPrefix(job, request.Parameters("prefix"));
  const std::vector<std::string> after = request.Parameters("after");
  if (after.size() > 1 || (after.size() == 1 && !after.front().empty())) {
    range.Narrow({KeysNamed(job, after).back().to});
  }
  for (const std::string& cursor : request.Parameters("cursor")) range.Narrow({cursor});
  return range;
}

// The cursor is as much of the next key, encoded, as sets it apart from the last.
std::string NextPage(const Call& call, std::string_view last, std::string_view next,
                     uint64_t limit) {
  const auto shared = static_cast<size_t>(std::ranges::mismatch(last, next).in2 - next.begin());
  std::string target = fmt::format("/v1/jobs/{}/keys?", PercentEncoded(call.job->name()));
  for (const std::string& part : call.request.Parameters("prefix"))
    target += fmt::format("prefix={}&", PercentEncoded(part));
  return target +
         fmt::format("limit={}&cursor={}", limit, PercentEncoded(next.substr(0, shared + 1)));
}

Response ListKeys(const Call& call) {
  const std::shared_ptr<const View> view = call.OpenView();
  const Job& job = view->job();
  const uint64_t limit = std::min(call.request.Number("limit").value_or(kDefaultLimit), kMostLimit);
  if (limit == 0) throw Error("limit must be at least 1", Error::Kind::kUsage);
  RowsAsJson rows(job);
  Json keys = Json::Array();
  Json next;
  std::string last;
  std::optional<ResultCursor> cursor(std::in_place, *view, RangeOf(job, call.request));
  for (uint64_t count = 0; cursor->NextKey(); ++count) {
    if (count == limit || keys.text().size() > kPageBytes) {
      next = NextPage(call, last, cursor->key(), limit);
      break;
    }
    last = cursor->key();
    Json entry = Json::Object().Add("key", KeyAsJson(last, job.key().size()));
    if (Buffer packed; ReadRows(*cursor, kMostKeyBytes, packed)) {
      keys.Add(entry.Add("rows", rows.Format(packed.view())));
      continue;
    }
    keys.Add(entry.Add("rows", Json()).Add("error", TooLarge()));
    KeyRange rest = RangeOf(job, call.request);
    rest.Narrow({last + '\x01'});  // past its rows, whose own keys go on with a zero
    cursor.emplace(*view, rest);
  }
  return Answer(*view, Json::Object()
                           .Add("generation", view->head().generation)
                           .Add("keys", keys)
                           .Add("next", next));
}

}  // namespace

void AddKeyRoutes(Router& router) {
  router.Get("/v1/jobs/{job}/keys", ListKeys);
  router.Get("/v1/jobs/{job}/keys/{rest}", LookUpSlowly, LookUpQuickly);
}

}  // namespace refold
