#include "runner/engine/dry_run.h"

#include "runner/engine/job_store.h"
#include "runner/engine/plan.h"

namespace refold {

std::vector<Preview::File> ChangedFiles(const Job& job, const Catalog& catalog) {
  std::vector<Preview::File> files;
  const Sources sources = OpenSources(job);
  const auto path_of = [&](const FileName& name) {
    return sources[name.input]->Describe(name.path).full_path;
  };
  const Plan plan = PlanUpdate(sources, catalog, catalog.head().inputs, std::nullopt);
  for (const PlannedFile& file : plan.files) {
    // Such a file is hashed again, but nearly always found unchanged.
    if (file.same_path != nullptr && file.same_path->state == FileRow::State::kCurrent &&
        file.same_path->stat == file.stat)
      continue;
    files.push_back({path_of(file.name), file.Reason()});
  }
  for (const FileRow* file : plan.removed) files.push_back({path_of(file->name), "removed"});
  return files;
}

Preview PreviewUpdate(const Job& job, bool force_rebuild) {
  Preview preview{force_rebuild ? "it was asked for" : ""};
  Catalog catalog;
  if (std::shared_ptr<Database> database =
          force_rebuild ? nullptr : StateFolder(job.state).OpenForReading()) {
    catalog = Catalog(Snapshot(std::move(database)));
    preview.rebuild = DescribeDifference(catalog.head().fingerprint, job.fingerprint);
    if (!preview.rebuild.empty()) catalog = Catalog();
  }
  preview.files = ChangedFiles(job, catalog);
  if (preview.rebuild.empty()) return preview;
  for (Preview::File& file : preview.files) file.reason = "rebuild";
  return preview;
}

}  // namespace refold
