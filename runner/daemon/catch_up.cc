#include "runner/daemon/catch_up.h"

#include <fmt/core.h>

#include "runner/daemon/client.h"
#include "runner/daemon/job_writer.h"
#include "runner/daemon/routes.h"
#include "storage/base/archive.h"
#include "storage/base/text.h"

namespace refold {
namespace {

constexpr std::string_view kAction = "catch-up";

struct Wish {
  bool rebuild = false;
  Fingerprint settings;
  std::string output;

  static void Fields(auto& self, auto&& visit) { visit(self.rebuild, self.settings, self.output); }
};

std::string NameOutput(const Job& job) {
  std::error_code ignored;
  return weakly_canonical(job.output.path, ignored).string() + '\n' + job.output.fingerprint;
}

std::string CatchUp(JobWriter& writer, std::string_view arguments) {
  const Job& job = *writer.job();
  const auto wish = archive::Decode<Wish>(arguments);
  const std::string difference = DescribeDifference(ResultSettings(job), wish.settings);
  if (!difference.empty()) {
    throw Error(
        fmt::format("`refold watch` keeps {} for {}, and this run has {}; give it another "
                    "--state, or change that spec",
                    Printable(job.state.string()), Printable(job.spec_path.string()), difference),
        Error::Kind::kUsage);
  }
  const CaughtUp result{writer.CatchUp(wish.rebuild), wish.output == NameOutput(job)};
  return std::string(archive::Encode(result).view());
}

}  // namespace

void AddCatchUpAction(Router& router) { router.AddAction(kAction, CatchUp); }

std::optional<CaughtUp> AskToCatchUp(const Job& job, bool rebuild, const Monitor& monitor) {
  const Buffer wish = archive::Encode(Wish{rebuild, ResultSettings(job), NameOutput(job)});
  const std::optional<std::string> result = AskDaemon(job.state, kAction, wish.view(), monitor);
  return result ? std::optional(archive::Decode<CaughtUp>(*result)) : std::nullopt;
}

}  // namespace refold
