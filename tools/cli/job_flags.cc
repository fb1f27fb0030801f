#include "tools/cli/job_flags.h"

#include "runner/output/publish.h"
#include "storage/base/text.h"
#include "tools/cli/terminal.h"

namespace refold {

void JobFlags::Declare(Flags& flags) {
  flags.Option("--input", "PATH", overrides.input, "Replaces the spec's input path");
  flags.Option("--output", "FILE", overrides.output, "Where the result goes; - is stdout");
  flags.Option("--state", "DIR", overrides.state, "Where the job's state is kept");
  flags.Repeatable("--set", "KEY=VALUE", overrides.settings,
                   "Replaces a setting, as in mapper.date=2012-09-12");
  DeclareResources(flags);
}

void JobFlags::DeclareResources(Flags& flags) {
  flags.Number("--threads", threads, "Default: the usable cores", 1);
  flags.Size("--memory", memory, "A bound on peak memory; default 1GiB");
  flags.Switch("-q,--quiet", quiet, "No progress, summary or notices");
}

std::shared_ptr<const View> JobFlags::OpenView(const std::string& spec) const {
  const std::shared_ptr<const Job> job = Load(spec);
  std::shared_ptr<const View> view = View::Open(job);
  // A view from before the spec changed knows only the inputs of that time.
  if (overrides.output && &view->job() != job.get()) RefuseOutputAmongInputs(*job);
  TellSome("warning", view->Warnings());
  return view;
}

Limits JobFlags::limits() const {
  if (memory && *memory < Limits::kLeastMemory) {
    throw Error("--memory is " + FormatBytes(*memory) + ", and must be at least " +
                    FormatBytes(Limits::kLeastMemory),
                Error::Kind::kUsage);
  }
  return Limits::For(memory.value_or(Limits::kDefaultMemory), threads.value_or(0));
}

int JobFlags::KeyNotFound(const std::vector<std::string>& key) const {
  std::string shown;
  for (const std::string& part : key) shown += ' ' + Quoted(part);
  if (!quiet) Tell("refold: key not found:" + shown);
  return 1;
}

void JobFlags::WithOutput(
    const Job& job,
    const std::function<void(const std::function<void(std::string_view)>&)>& write) const {
  if (!overrides.output || job.output.to_stdout) return write(Print);
  RefuseOutputAmongInputs(job);
  WriteOutput(job.output.path, write);
}

}  // namespace refold
