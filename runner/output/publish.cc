#include "runner/output/publish.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "runner/input/listing.h"
#include "storage/base/text.h"
#include "storage/state_folder.h"

namespace refold {
namespace {

bool IsDevice(const std::optional<FileStat>& stat) { return stat && !S_ISREG(stat->mode); }

// Of what is there now.
std::optional<FileStat> StatOutput(const Job& job) {
  const std::optional<FileStat> stat = StatPath(job.output.path);
  if (stat && stat->SameFile(StatPath(job.spec_path).value_or(FileStat{}))) {
    throw Error(fmt::format("the output {} is the spec itself; choose another `output`",
                            Printable(job.output.path.string())),
                Error::Kind::kUsage);
  }
  return stat;
}

// A device or a pipe must be written to, not replaced.
void WriteToDevice(const Job& job, const View& view, const Limits& limits, Monitor& monitor) {
  const File device(job.output.path, O_WRONLY);
  Export(view, job.output, {}, limits, monitor, [&](std::string_view text) { device.Write(text); });
}

FileStat ReplaceFile(const Job& job, const View& view, const Limits& limits, Monitor& monitor) {
  FileReplacement file(job.output.path);
  Export(view, job.output, {}, limits, monitor, [&](std::string_view text) { file.Append(text); });
  return file.Commit();
}

}  // namespace

bool Publish(const Job& job, const View& view, const Limits& limits, Monitor& monitor) {
  const std::filesystem::path& path = job.output.path;
  if (path.empty() || view.head().held > 0) return false;
  const std::optional<FileStat> stat = StatOutput(job);
  if (IsDevice(stat)) {
    WriteToDevice(job, view, limits, monitor);
    return true;
  }

  const StateFolder state(job.state);
  const std::optional<Publication> last = state.ReadPublication();
  Publication wanted{PublicationPath(job.state, path),
                     fmt::format("{} {} {}", view.head().identity, view.head().result_generation,
                                 job.output.fingerprint),
                     stat.value_or(FileStat{})};
  if (last == wanted) return false;
  // Claims the path first: after a crash, the file must not pass for one of the inputs.
  if (!last || last->path != wanted.path) state.WritePublication({wanted.path}, /*durable=*/true);

  wanted.stat = ReplaceFile(job, view, limits, monitor);
  state.WritePublication(wanted, /*durable=*/false);
  return true;
}

void PublishCopy(const Job& job, const View& view, const Limits& limits, Monitor& monitor) {
  if (view.head().held > 0) return;
  if (IsDevice(StatOutput(job))) return WriteToDevice(job, view, limits, monitor);
  RefuseOutputAmongInputs(job);
  ReplaceFile(job, view, limits, monitor);
}

void RefuseOutputAmongInputs(const Job& job) {
  for (const InputSpec& input : job.inputs) {
    if (!input.upstream && ListInput(job, input).covers_output) {
      throw Error("--output names one of the inputs, which was left alone; choose another file",
                  Error::Kind::kUsage);
    }
  }
}

}  // namespace refold
