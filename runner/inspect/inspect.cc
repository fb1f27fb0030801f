#include "runner/inspect/inspect.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "jobs/names.h"
#include "runner/inspect/views.h"
#include "storage/base/text.h"

namespace refold {
namespace {

using Takes = InspectView::Takes;

constexpr std::array<InspectView, 9> kViews = {{
    {"status", "Generation, freshness, counters, held and pending files", Takes::kNothing,
     InspectStatus},
    {"files", "Each file's segments, records and state", Takes::kNothing, InspectFiles},
    {"shuffle", "The intermediate entries, in stored order", Takes::kRange, InspectShuffle},
    {"key", "One key's intermediate state and its result", Takes::kKey, InspectKey},
    {"why", "The input lines behind a key, with totals per file", Takes::kKey, InspectWhy},
    {"skipped", "Bad records, with place and reason", Takes::kNothing, InspectSkipped},
    {"history", "Recent updates, their triggers and times", Takes::kNothing, InspectHistory},
    {"skew", "The heaviest keys, and a histogram of group sizes", Takes::kRange, InspectSkew},
    {"storage", "Bytes and files per column family", Takes::kNothing, InspectStorage},
}};

}  // namespace

Window Inspection::Page(uint64_t default_limit) const {
  // A page stands in memory as cells, and again as text.
  return {question.offset, question.limit.value_or(default_limit), question.limits.sort_bytes / 2,
          /*paged=*/true};
}

std::span<const InspectView> InspectView::All() { return kViews; }

const InspectView& InspectView::Named(std::string_view name) {
  std::vector<std::string> names;
  for (const InspectView& view : kViews) {
    if (view.name == name) return view;
    names.emplace_back(view.name);
  }
  throw Error("unknown view " + Quoted(name) + Suggestion(name, names), Error::Kind::kUsage);
}

Sheet InspectView::Answer(const View& view, const Question& question,
                          const Monitor& monitor) const {
  const auto refuse = [&](std::string_view cause) {
    throw Error(fmt::format("the view {} {}", name, cause), Error::Kind::kUsage);
  };
  if (takes == Takes::kKey && question.key.empty()) refuse("needs a key; give each of its parts");
  if (takes == Takes::kNothing && !question.key.empty()) refuse("takes no key; leave it out");
  if (takes != Takes::kRange && !question.range.is_everything()) {
    refuse("takes no prefix or range; only shuffle and skew do");
  }
  if (question.limit == 0) refuse("needs a limit of at least 1");
  Question narrowed = question;
  if (takes == Takes::kRange) narrowed.range.Narrow(KeysWithPrefix(view.job(), question.key));
  Sheet sheet = SheetAbout(view);
  fill({view, narrowed, monitor}, sheet);
  return sheet;
}

Sheet SheetAbout(const View& view) {
  Sheet sheet;
  sheet.Add("job", Cell::Text(view.job().name))
      .Add("generation", Cell::Number(view.head().generation));
  return sheet;
}

}  // namespace refold
