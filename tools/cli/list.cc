#include <fmt/core.h>

#include "runner/output/json.h"
#include "runner/spec/describe.h"
#include "tools/cli/command.h"
#include "tools/cli/terminal.h"

namespace refold {
namespace {

Json AsJson(const std::vector<Description>& descriptions) {
  Json all = Json::Array();
  for (const Description& description : descriptions) {
    Json options = Json::Object();
    for (const OptionInfo& option : description.options) options.Add(option.name, option.help);
    all.Add(Json::Object()
                .Add("name", description.name)
                .Add("summary", description.summary)
                .Add("options", options));
  }
  return all;
}

std::string AsText(std::string_view title, const std::vector<Description>& descriptions) {
  std::string text = fmt::format("{}\n", title);
  for (const Description& description : descriptions) {
    text += fmt::format("  {:<13} {}\n", description.name, description.summary);
    for (const OptionInfo& option : description.options) {
      const std::string by_default =
          option.default_value.empty() ? "" : fmt::format(" (default: {})", option.default_value);
      text += fmt::format("      {:<13} {}{}\n", option.name, option.help, by_default);
    }
  }
  return text;
}

class ListCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Describe("List the mappers, reducers and formats, with their options", "refold list");
    flags.Switch("--json", json_, "Print JSON");
  }

  int Run() override {
    const Descriptions all = DescribeAll();
    if (json_) {
      Print(Json::Object()
                .Add("mappers", AsJson(all.mappers))
                .Add("reducers", AsJson(all.reducers))
                .Add("formats", AsJson(all.formats))
                .text() +
            '\n');
    } else {
      Print(AsText("Mappers", all.mappers) + AsText("\nReducers", all.reducers) +
            AsText("\nFormats", all.formats));
    }
    return 0;
  }

 private:
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeListCommand() { return std::make_unique<ListCommand>(); }

}  // namespace refold
