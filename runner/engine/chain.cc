#include "runner/engine/chain.h"

#include <fmt/core.h>

#include <algorithm>

#include "refold/error.h"
#include "runner/output/publish.h"
#include "storage/base/text.h"

namespace refold {
namespace {

[[noreturn]] void RefuseToShare(const Job& first, const Job& second, std::string_view what,
                                const std::filesystem::path& path, std::string_view key) {
  throw Error(fmt::format("{} and {} have the same {}, {}; give one of them another `{}`",
                          Printable(first.spec_path.string()), Printable(second.spec_path.string()),
                          what, Printable(path.string()), key),
              Error::Kind::kUsage);
}

bool IsSameSpec(const Job& first, const Job& second) {
  std::error_code ignored;
  return first.spec_path == second.spec_path ||
         std::filesystem::equivalent(first.spec_path, second.spec_path, ignored);
}

void Add(const std::shared_ptr<const Job>& job, bool asked_for, std::vector<ChainedJob>& order) {
  const auto known = std::ranges::find_if(order, [&](const ChainedJob& other) {
    return other.job->state == job->state && IsSameSpec(*other.job, *job);
  });
  if (known != order.end()) {
    if (asked_for) *known = {job, true};
    return;
  }
  for (const InputSpec& input : job->inputs) {
    if (input.upstream) Add(input.upstream, /*asked_for=*/false, order);
  }
  const std::filesystem::path& output = job->output.path;
  for (const ChainedJob& other : order) {
    if (other.job->state == job->state) {
      RefuseToShare(*other.job, *job, "state", job->state, "name");
    }
    if (!output.empty() && other.job->output.path == output && !IsStream(output)) {
      RefuseToShare(*other.job, *job, "output", output, "output");
    }
  }
  order.push_back({job, asked_for});
}

}  // namespace

std::vector<ChainedJob> InUpdateOrder(const std::vector<std::shared_ptr<const Job>>& jobs) {
  std::vector<ChainedJob> order;
  for (const std::shared_ptr<const Job>& job : jobs) Add(job, /*asked_for=*/true, order);
  return order;
}

}  // namespace refold
