#include "runner/inspect/upkeep.h"

#include <algorithm>

#include "runner/inspect/inspect.h"
#include "storage/backup.h"
#include "storage/base/text.h"

namespace refold {
namespace fs = std::filesystem;
namespace {

// Nothing if it is not below the folder.
std::optional<fs::path> PathBelow(const fs::path& folder, const fs::path& path) {
  fs::path below = fs::weakly_canonical(path).lexically_relative(fs::weakly_canonical(folder));
  if (below.empty() || *below.begin() == "..") return {};
  return below;
}

void RefuseAmongOwnFiles(const Job& job, const fs::path& target) {
  const auto refuse = [&](const std::string& where) {
    throw Error(Printable(target.string()) + " is inside " + where + "; name a folder elsewhere",
                Error::Kind::kUsage);
  };
  if (PathBelow(job.state, target)) refuse("the state that it is to copy");
  for (const InputSpec& input : job.inputs) {
    if (input.upstream || !fs::is_directory(input.path)) continue;
    const std::optional<fs::path> below = PathBelow(input.path, target);
    const auto is_left_out = [](const fs::path& part) {
      return part != "." && (part.string().starts_with('.') || part.string().starts_with('_'));
    };
    if (below && std::ranges::none_of(*below, is_left_out)) {
      refuse("the job's input, which would then read the backup");
    }
  }
}

}  // namespace

Sheet BackUp(const View& view, const fs::path& folder, const Monitor& monitor) {
  const fs::path target = (fs::absolute(folder) / "").lexically_normal().parent_path();
  RefuseAmongOwnFiles(view.job(), target);
  CopyState(StateFolder(view.job().state), view.shards(), target, [&] { monitor.CheckStop(); });
  Sheet sheet = SheetAbout(view);
  sheet.Add("backup", Cell::Text(target.string())).Add("bytes", Cell::Bytes(BytesBelow(target)));
  return sheet;
}

Sheet Compact(const Job& job, JobStore& store) {
  if (!store.Current()) throw Error(Printable(job.name) + " has no results yet to compact");
  const Database& database = *store.Current();
  const uint64_t before = BytesBelow(database.folder());
  store.Compact();
  const uint64_t after = BytesBelow(database.folder());
  Sheet sheet;
  sheet.Add("job", Cell::Text(job.name))
      .Add("bytes_before", Cell::Bytes(before))
      .Add("bytes_after", Cell::Bytes(after))
      .Add("bytes_reclaimed", Cell::Bytes(before - std::min(before, after)));
  return sheet;
}

uint64_t BytesBelow(const fs::path& folder) {
  uint64_t bytes = 0;
  std::error_code gone;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, gone)) {
    bytes += fs::is_directory(entry.symlink_status(gone))
                 ? BytesBelow(entry.path())
                 : StatPath(entry.path()).value_or(FileStat{}).size;
  }
  return bytes;
}

}  // namespace refold
