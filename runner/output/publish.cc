#include "runner/output/publish.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "runner/input/listing.h"
#include "storage/base/file_checks.h"
#include "storage/base/text.h"
#include "storage/state_folder.h"

namespace refold {
namespace {

// Of what is there now.
std::optional<FileStat> StatOutput(const Job& job) {
  const std::optional<FileStat> stat = StatIfPresent(job.output.path);
  if (stat && stat->SameFile(StatPath(job.spec_path).value_or(FileStat{}))) {
    throw Error(fmt::format("the output {} is the spec itself; choose another `output`",
                            Printable(job.output.path.string())),
                Error::Kind::kUsage);
  }
  return stat;
}

FileStat ExportToPath(const Job& job, const View& view, const Limits& limits, Monitor& monitor) {
  return WriteOutput(job.output.path, [&](const TextSink& sink) {
    Export(view, job.output, {}, limits, monitor, sink);
  });
}

// The jobs that this one reads do not know its output, so they cannot guard their files from it.
void RefuseOutputAmongEarlierInputs(const Job& job) {
  std::vector<const Job*> jobs = {&job};
  for (size_t i = 0; i < jobs.size(); ++i) {
    Job reader = *jobs[i];
    reader.output.path = job.output.path;
    for (const InputSpec& input : reader.inputs) {
      if (input.upstream) {
        if (std::ranges::count(jobs, input.upstream.get()) == 0) {
          jobs.push_back(input.upstream.get());
        }
      } else if (i > 0 && ListInput(reader, input).covers_output) {
        throw Error(
            fmt::format(
                "the output {} is one of the inputs of {}, and was left alone; choose another file",
                Printable(job.output.path.string()), Printable(reader.name)),
            Error::Kind::kUsage);
      }
    }
  }
}

}  // namespace

bool IsStream(std::filesystem::path path) {
  const std::optional<FileStat> stat = StatPath(path);
  if (stat && !S_ISREG(stat->mode)) return true;
  constexpr int kMostLinks = 40;
  std::error_code error;
  for (int links = 0; links < kMostLinks; ++links) {
    const std::filesystem::path folder =
        std::filesystem::canonical(std::filesystem::absolute(path).parent_path(), error);
    if (folder.native().starts_with("/proc/")) return true;
    path = folder / std::filesystem::read_symlink(path, error);
    if (error) break;
  }
  return false;
}

FileStat WriteOutput(const std::filesystem::path& path,
                     const std::function<void(const TextSink&)>& write) {
  if (IsStream(path)) {
    const File stream(path, O_WRONLY | O_APPEND);
    write([&](std::string_view text) { stream.Write(text); });
    return stream.Stat();
  }
  FileReplacement file(path);
  write([&](std::string_view text) { file.Append(text); });
  return file.Commit();
}

bool Publish(const Job& job, const View& view, const Limits& limits, Monitor& monitor) {
  const std::filesystem::path& path = job.output.path;
  if (path.empty() || view.head().held > 0) return false;
  const std::optional<FileStat> stat = StatOutput(job);
  if (IsStream(path)) {
    ExportToPath(job, view, limits, monitor);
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
  if (!last || last->path != wanted.path) {
    RefuseOutputAmongEarlierInputs(job);
    state.WritePublication({wanted.path}, /*durable=*/true);
  }

  wanted.stat = ExportToPath(job, view, limits, monitor);
  state.WritePublication(wanted, /*durable=*/false);
  return true;
}

void PublishCopy(const Job& job, const View& view, const Limits& limits, Monitor& monitor) {
  if (view.head().held > 0) return;
  if (StatOutput(job)) RefuseOutputAmongInputs(job);
  ExportToPath(job, view, limits, monitor);
}

void RefuseOutputAmongInputs(const Job& job) {
  RefuseOutputAmongEarlierInputs(job);
  for (const InputSpec& input : job.inputs) {
    if (!input.upstream && ListInput(job, input).covers_output) {
      throw Error("--output names one of the inputs, which was left alone; choose another file",
                  Error::Kind::kUsage);
    }
  }
}

}  // namespace refold
