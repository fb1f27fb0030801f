#include "runner/output/publish.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "storage/base/text.h"
#include "storage/state_folder.h"

namespace refold {

bool Publish(const Job& job, const View& view, const Limits& limits, Monitor& monitor) {
  const std::filesystem::path& path = job.output.path;
  if (path.empty() || view.head().held > 0) return false;
  const std::optional<FileStat> stat = StatPath(path);
  if (stat && stat->SameFile(StatPath(job.spec_path).value_or(FileStat{}))) {
    throw Error(fmt::format("the output {} is the spec itself; choose another `output`",
                            Printable(path.string())),
                Error::Kind::kUsage);
  }
  // A device or a pipe must be written to, not replaced.
  if (stat && !S_ISREG(stat->mode)) {
    const File device(path, O_WRONLY);
    Export(view, job.output, {}, limits, monitor,
           [&](std::string_view text) { device.Write(text); });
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

  FileReplacement file(path);
  Export(view, job.output, {}, limits, monitor, [&](std::string_view text) { file.Append(text); });
  wanted.stat = file.Commit();
  state.WritePublication(wanted, /*durable=*/false);
  return true;
}

}  // namespace refold
