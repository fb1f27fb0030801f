#include "tools/cli/command.h"

#include <CLI/CLI.hpp>

#include "jobs/names.h"
#include "refold/error.h"
#include "storage/base/text.h"

namespace refold {
namespace {

class HelpFormatter final : public CLI::Formatter {
  std::string make_option_usage(const CLI::Option* option) const override {
    const std::string usage = option->get_name() + (option->get_expected_max() > 1 ? "..." : "");
    return option->get_required() ? usage : '[' + usage + ']';
  }
};

// An unknown flag comes first: what CLI11 misses is often only its consequence.
std::string DescribeMistake(const CLI::App& app, const CLI::ParseError& error) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  const CLI::App& command = chosen.empty() ? app : *chosen.front();
  for (const std::string& word : app.remaining(/*recurse=*/true)) {
    if (!word.starts_with('-') || word == "--") continue;
    if (!word.starts_with("--"))
      return "unknown flag " + Quoted(word) + "; if it is not a flag, put -- before it";
    std::vector<std::string> flags;
    for (const CLI::Option* option : command.get_options()) {
      for (const std::string& name : option->get_lnames()) flags.push_back("--" + name);
    }
    const std::string flag = word.substr(0, word.find('='));
    return "unknown flag " + Quoted(flag) + Suggestion(flag, flags);
  }
  return Printable(error.what()) + "; see `refold " +
         (chosen.empty() ? "" : command.get_name() + ' ') + "--help`";
}

}  // namespace

void Flags::Describe(const std::string& summary, const std::string& example,
                     const std::string& more) {
  app_.description(summary);
  app_.footer((more.empty() ? "" : more + "\n\n") + "Example:\n  " + example);
}

void Flags::Hide() { app_.group(""); }

void Flags::Argument(const std::string& name, std::string& target, const std::string& help) {
  app_.add_option(name, target, help)->required()->option_text(" ");
}

void Flags::Argument(const std::string& name, std::vector<std::string>& target,
                     const std::string& help, bool required) {
  // With extra arguments allowed, CLI11 would read the key "[a,b]" as a list. So it is told to
  // expect many, and to take what it gets.
  constexpr int kMostArguments = 1 << 20;
  app_.add_option_function<std::vector<std::string>>(
          name, [&target](const auto& values) { target = values; }, help)
      ->expected(kMostArguments)
      ->take_all()
      ->allow_extra_args(false)
      ->required(required)
      ->option_text(" ");
}

void Flags::Switch(const std::string& name, bool& target, const std::string& help) {
  app_.add_flag(name, target, help);
}

void Flags::Option(const std::string& name, const std::string& value,
                   std::optional<std::string>& target, const std::string& help) {
  app_.add_option_function<std::string>(
          name, [&target](const std::string& text) { target = text; }, help)
      ->option_text(value);
}

void Flags::Repeatable(const std::string& name, const std::string& value,
                       std::vector<std::string>& target, const std::string& help) {
  app_.add_option(name, target, help)->allow_extra_args(false)->option_text(value);
}

void Flags::Number(const std::string& name, std::optional<uint64_t>& target,
                   const std::string& help, uint64_t least) {
  app_.add_option_function<int64_t>(
          name, [&target](int64_t number) { target = number; }, help)
      ->check(CLI::Range(static_cast<int64_t>(least), INT64_MAX))
      ->option_text("N");
}

void Flags::Size(const std::string& name, std::optional<uint64_t>& target,
                 const std::string& help) {
  const std::map<std::string, double> units = [] {
    std::map<std::string, double> all = {{"b", 1}};
    double bytes = 1;
    for (const std::string prefix : {"k", "m", "g", "t"}) {
      bytes *= 1024;
      for (const char* suffix : {"", "b", "i", "ib"}) all[prefix + suffix] = bytes;
    }
    return all;
  }();
  app_.add_option_function<double>(
          name,
          [&target](double bytes) {
            target = static_cast<uint64_t>(std::clamp(bytes, 0.0, 0x1p60));
          },
          help)
      ->transform(CLI::AsNumberWithUnit(units))
      ->option_text("SIZE");
}

int Dispatch(const std::vector<NamedCommand>& commands, int argc, char** argv) {
  CLI::App app("Keeps MapReduce results exactly right, at the cost of the change alone.", "refold");
  app.formatter(std::make_shared<HelpFormatter>());
  app.set_version_flag("--version", "refold " REFOLD_VERSION);
  app.footer("Example:\n  refold run configs/wordcount.yaml\n\nEach command has --help.");
  app.require_subcommand(0, 1);
  std::vector<std::string> names;
  for (const NamedCommand& named : commands) {
    Flags flags(*app.add_subcommand(named.name));
    named.command->Declare(flags);
    names.push_back(named.name);
  }
  if (argc > 1 && argv[1][0] != '-' && std::ranges::find(names, argv[1]) == names.end()) {
    throw Error("unknown command " + Quoted(argv[1]) + Suggestion(argv[1], names),
                Error::Kind::kUsage);
  }
  std::vector<std::string> arguments(argv + std::min(argc, 1), argv + argc);
  for (const NamedCommand& named : commands) {
    if (argc < 2 || named.name != argv[1]) continue;
    arguments = named.command->TakeRawArguments({argv + 2, argv + argc});
    arguments.insert(arguments.begin(), named.name);
  }
  try {
    // CLI11 takes them from the back.
    app.parse(std::vector(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    throw Error(DescribeMistake(app, error), Error::Kind::kUsage);
  }
  for (const NamedCommand& named : commands) {
    if (app.got_subcommand(named.name)) return named.command->Run();
  }
  std::cerr << app.help();
  return 2;
}

}  // namespace refold
