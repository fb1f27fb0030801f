#include "runner/engine/dry_run.h"

#include "runner/engine/job_store.h"
#include "runner/engine/plan.h"

namespace refold {
namespace {

// Stands for an earlier job that has yet to be updated.
class UnknownRows final : public Source {
 public:
  explicit UnknownRows(SourceFile job) : job_(std::move(job)) {}

  Listing List(const Catalog& /*catalog*/, InputMark& /*mark*/) override {
    return {.unreadable = {{"", "the rows that its update changes"}}};
  }
  std::optional<FileStat> Stat(const std::string& /*path*/) const override { return {}; }
  std::unique_ptr<OpenedFile> Open(const std::string& /*path*/) const override { return nullptr; }
  SourceFile Describe(const std::string& /*path*/) const override { return job_; }

 private:
  SourceFile job_;
};

}  // namespace

std::vector<Preview::File> ChangedFiles(const Job& job, const Catalog& catalog,
                                        const std::set<std::filesystem::path>& stale) {
  std::vector<Preview::File> files;
  Sources sources = OpenSources(job);
  for (size_t i = 0; i < sources.size(); ++i) {
    if (job.inputs[i].upstream && stale.contains(job.inputs[i].upstream->state)) {
      sources[i] = std::make_unique<UnknownRows>(sources[i]->Describe(""));
    }
  }
  const auto path_of = [&](const FileName& name) {
    return sources[name.input]->Describe(name.path).full_path;
  };
  const Plan plan = PlanUpdate(sources, catalog, catalog.head().inputs, std::nullopt);
  for (const PlannedFile& file : plan.files) {
    if (!file.problem.empty()) {
      files.push_back({path_of(file.name), file.problem});
      continue;
    }
    // Such a file is hashed again, but nearly always found unchanged.
    if (file.same_path != nullptr && file.same_path->status().state == FileRow::State::kCurrent &&
        file.same_path->status().stat == file.stat) {
      continue;
    }
    files.push_back({path_of(file.name), file.Reason()});
  }
  for (const PackedFile* file : plan.removed) {
    files.push_back({path_of(file->name().Copy()), "removed"});
  }
  return files;
}

Preview PreviewUpdate(const Job& job, bool force_rebuild, std::optional<size_t> shards,
                      const std::set<std::filesystem::path>& stale) {
  Preview preview{force_rebuild ? "it was asked for" : ""};
  Catalog catalog;
  if (std::shared_ptr<Database> database =
          force_rebuild ? nullptr : StateFolder(job.state).OpenForReading()) {
    catalog = Catalog(Snapshot(std::move(database)));
    preview.has_results = true;
    preview.rebuild = DescribeDifference(catalog.head(), job, shards);
    if (!preview.rebuild.empty()) catalog = Catalog();
  }
  preview.files = ChangedFiles(job, catalog, stale);
  if (preview.rebuild.empty()) return preview;
  for (Preview::File& file : preview.files) file.reason = "rebuild";
  return preview;
}

}  // namespace refold
