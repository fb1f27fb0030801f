#include <fmt/core.h>

#include "runner/engine/sample.h"
#include "runner/engine/source.h"
#include "runner/output/report.h"
#include "storage/base/text.h"
#include "tools/cli/job_flags.h"
#include "tools/cli/terminal.h"

namespace refold {
namespace {

constexpr uint64_t kDefaultRecords = 5;
constexpr size_t kMostEmitsShown = 12;

std::string Shown(const std::vector<SampledValue>& values) {
  std::string text;
  for (const SampledValue& value : values) {
    const std::string cell = value.kind == Value::Kind::kText ? Quoted(value.text) : value.text;
    text += (text.empty() ? "" : ", ") + (value.kind == Value::Kind::kNull ? "null" : cell);
  }
  return text;
}

std::string AsText(const SampledRecord& record) {
  std::string text = FromHere(AtPlace({.full_path = record.path}, record.line,
                                      record.line > 0 ? Quoted(record.text) : "")) +
                     '\n';
  if (!record.problem.empty()) return text + "    bad: " + record.problem + '\n';
  if (record.emits.empty()) return text + "    nothing emitted\n";
  for (size_t i = 0; i < std::min(record.emits.size(), kMostEmitsShown); ++i) {
    const SampledEmit& emit = record.emits[i];
    text += fmt::format("    key {}{}{}\n", Shown(emit.key), emit.values.empty() ? "" : " -> ",
                        Shown(emit.values));
  }
  if (record.emits.size() > kMostEmitsShown) {
    text += fmt::format("    and {} more\n", record.emits.size() - kMostEmitsShown);
  }
  return text;
}

Json AsJson(const std::vector<SampledValue>& values) {
  Json array = Json::Array();
  for (const SampledValue& value : values) array.Add(Value{value.text, value.kind});
  return array;
}

Json AsJson(const SampledRecord& record) {
  Json emits = Json::Array();
  for (const SampledEmit& emit : record.emits) {
    emits.Add(Json::Object().Add("key", AsJson(emit.key)).Add("values", AsJson(emit.values)));
  }
  return Json::Object()
      .Add("path", record.path)
      .Add("line", record.line)
      .Add("text", record.text)
      .Add("emits", emits)
      .Add("problem", record.problem.empty() ? Json() : Json(record.problem));
}

class CheckCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Describe("Check a spec and show what the mapper makes of the first records",
                   "refold check configs/average.yaml");
    flags.Argument("SPEC", spec_, "The job's YAML file");
    flags.Number("--limit", records_, "Records to show per input; default 5");
    flags.Switch("--json", json_, "Print a line of JSON per record");
    job_flags_.Declare(flags);
  }

  int Run() override {
    const std::shared_ptr<const Job> job = job_flags_.Load(spec_);
    const Sample sample =
        SampleRecords(*job, job_flags_.limits(), records_.value_or(kDefaultRecords));
    for (const SampledRecord& record : sample.records) {
      Print(json_ ? AsJson(record).text() + '\n' : AsText(record));
    }
    if (job_flags_.quiet) return sample.would_hold ? 1 : 0;
    TellSome("notice", sample.notices);
    std::string columns;
    for (const std::string& name : job->reducer.header) {
      columns += (columns.empty() ? "" : ", ") + Printable(name);
    }
    Tell(fmt::format("{}: the spec is valid{}; {}; result columns: {}", Printable(job->name),
                     sample.would_hold ? ", but a file above would be held" : "",
                     Counted(sample.files, "input " + std::string(InputUnit(*job))), columns));
    return sample.would_hold ? 1 : 0;
  }

 private:
  std::string spec_;
  std::optional<uint64_t> records_;
  bool json_ = false;
  JobFlags job_flags_;
};

}  // namespace

std::unique_ptr<Command> MakeCheckCommand() { return std::make_unique<CheckCommand>(); }

}  // namespace refold
