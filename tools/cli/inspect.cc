#include "runner/inspect/inspect.h"

#include <fmt/core.h>

#include <boost/json/parse.hpp>

#include "runner/daemon/client.h"
#include "storage/base/text.h"
#include "tools/cli/range_flags.h"
#include "tools/cli/sheet_flags.h"

namespace refold {
namespace {

// What only a running daemon knows, such as why its updates fail.
Cell DaemonCell(const Job& job) {
  const std::optional<std::string> answer = AskDaemonForStatus(job.state);
  if (!answer) return {};
  const boost::json::value status = boost::json::parse(*answer);
  std::string text(status.at("activity").as_string());
  if (const auto* error = status.at("error").if_string()) text += "; " + Printable(*error);
  return {Json::Raw(answer->substr(0, answer->rfind('}') + 1)), text};
}

class InspectCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Describe("Show the intermediate state, and why a result is what it is",
                   "refold inspect why configs/wordcount.yaml river");
    std::string views = "One of:";
    for (const InspectView& view : InspectView::All()) {
      views += fmt::format("\n{:<9}{}", view.name, view.summary);
    }
    flags.Argument("VIEW", view_, views);
    flags.Argument("SPEC", spec_, "The job's YAML file");
    flags.Argument("KEY", question_.key, "For key and why: one argument per key part",
                   /*required=*/false);
    range_.Declare(flags);
    flags.Number("--limit", question_.limit, "At most this many rows", 1);
    flags.Number("--offset", offset_, "Pass over this many rows first");
    flags_.Declare(flags);
  }

  int Run() override {
    const InspectView& inspect = InspectView::Named(view_);
    const bool is_status = inspect.name == "status";
    const std::shared_ptr<const View> view =
        is_status ? View::Open(flags_.Load(spec_)) : flags_.OpenView(spec_);
    question_.range = range_.Range(view->job());
    question_.offset = offset_.value_or(0);
    question_.limits = flags_.limits();
    Sheet sheet = inspect.Answer(*view, question_, Monitor());
    if (is_status) sheet.Add("daemon", DaemonCell(view->job()));
    if (sheet.failed()) return flags_.KeyNotFound(question_.key);
    flags_.Print(view->job(), sheet);
    return 0;
  }

 private:
  std::string view_;
  std::string spec_;
  Question question_;
  RangeFlags range_;
  std::optional<uint64_t> offset_;
  SheetFlags flags_;
};

}  // namespace

std::unique_ptr<Command> MakeInspectCommand() { return std::make_unique<InspectCommand>(); }

}  // namespace refold
