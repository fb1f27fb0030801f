#include "runner/engine/plan.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "storage/base/text.h"

namespace refold {
namespace {

bool IsUpToDate(const PackedFile& file, const FileStat& now) {
  const PackedFile::Status known = file.status();
  return known.state == FileRow::State::kCurrent && known.stat_is_proof && known.stat == now;
}

bool IsBelow(std::string_view path, std::string_view folder) {
  return folder.empty() ||
         (path.starts_with(folder) && path.substr(folder.size()).starts_with('/'));
}

// Walks the listing and the catalog, both in input order.
void Compare(uint32_t input, Listing listing, const Catalog& catalog, Plan& plan) {
  const std::span<const PackedFile> rows = catalog.FilesOf(input);
  const PackedFile* known = rows.data();
  const PackedFile* const end = known + rows.size();
  const auto pass_removed = [&] {
    const std::string_view path = known->name().path;
    const bool hidden =
        std::ranges::any_of(listing.unreadable, [&](const UnreadablePath& unreadable) {
          return path == unreadable.path || IsBelow(path, unreadable.path);
        });
    if (!hidden) plan.removed.push_back(known);
    if (!hidden && !listing.settled) plan.missed.insert(known->name().Copy());
    ++known;
  };
  for (ListedFile& file : listing.files) {
    plan.listed_bytes += Limits::BytesForFiles(1, file.path.size());
    while (known != end && known->name().path < file.path) pass_removed();
    const PackedFile* row = known != end && known->name().path == file.path ? known++ : nullptr;
    if (row == nullptr || !IsUpToDate(*row, file.stat)) {
      plan.files.push_back({{input, std::move(file.path)}, file.stat, row});
    }
  }
  while (known != end) pass_removed();
  for (const UnreadablePath& unreadable : listing.unreadable) {
    const PackedFile* row = catalog.FindFile({input, unreadable.path});
    plan.files.push_back({{input, unreadable.path},
                          row != nullptr ? row->status().stat : FileStat{},
                          row,
                          nullptr,
                          unreadable.problem});
  }
  if (!listing.unreadable.empty()) std::ranges::sort(plan.files, {}, &PlannedFile::name);
  std::ranges::move(listing.notices, std::back_inserter(plan.notices));
}

// Gives each row to at most one file, on the best evidence first.
class Heirs {
 public:
  explicit Heirs(Plan& plan) : plan_(plan), unclaimed_(plan.removed) {
    for (PlannedFile& file : plan.files) {
      if (file.same_path == nullptr) continue;
      if (file.same_path->status().stat.SameFile(file.stat)) {
        file.predecessor = file.same_path;
      } else {
        unclaimed_.push_back(file.same_path);
      }
    }
  }

  // `trait` takes a path and a stat.
  void MatchBy(const auto& trait, bool only_held = false) {
    const auto is_orphan = [](const PlannedFile& file) { return file.predecessor == nullptr; };
    if (unclaimed_.empty() || std::ranges::none_of(plan_.files, is_orphan)) return;
    const auto of = [&](FileNameView name, const FileStat& stat) {
      return std::pair(name.input, trait(name.path, stat));
    };
    std::ranges::sort(unclaimed_);
    std::multimap<decltype(of({}, {})), const PackedFile**> rows;
    for (const PackedFile*& row : unclaimed_) {
      const PackedFile::Status status = row->status();
      if (only_held && status.state != FileRow::State::kHeld) continue;
      rows.emplace(of(row->name(), status.stat), &row);
    }
    for (PlannedFile& file : plan_.files) {
      if (!is_orphan(file)) continue;
      const auto row = rows.find(of(FileNameView::Of(file.name), file.stat));
      if (row == rows.end()) continue;
      file.predecessor = std::exchange(*row->second, nullptr);
      rows.erase(row);
    }
    std::erase(unclaimed_, nullptr);
  }

 private:
  Plan& plan_;
  std::vector<const PackedFile*> unclaimed_;
};

void FindPredecessors(Plan& plan) {
  Heirs heirs(plan);
  heirs.MatchBy([](std::string_view, const FileStat& stat) {
    return std::tuple(stat.device, stat.inode, stat.born);
  });
  heirs.MatchBy([](std::string_view path, const FileStat&) { return path; });
  heirs.MatchBy([](std::string_view path, const FileStat&) { return WithoutArchiveSuffix(path); });
  // A held file that was moved by copying it.
  heirs.MatchBy([](std::string_view, const FileStat& stat) { return stat.size; },
                /*only_held=*/true);
}

// A file that is moved about can elude a listing. It is gone only if it turned up under another
// name, or has been missed twice.
void KeepMissedFiles(const std::set<FileName>& missed_before, Plan& plan) {
  if (plan.missed.empty()) return;
  for (const FileName& name : missed_before) plan.missed.erase(name);
  for (const PlannedFile& file : plan.files) {
    if (file.predecessor != nullptr) plan.missed.erase(file.predecessor->name().Copy());
  }
  std::erase_if(plan.removed,
                [&](const PackedFile* row) { return plan.missed.contains(row->name().Copy()); });
}

bool PlanWritten(const Sources& sources, const Catalog& catalog, std::set<FileName> names,
                 Plan& plan) {
  if (catalog.head().pending > 0) {
    catalog.ForEachTroubledFile([&](FileRow&& row) {
      if (row.state == FileRow::State::kPending) names.insert(std::move(row.name));
    });
  }
  for (const FileName& name : names) {
    const PackedFile* row = catalog.FindFile(name);
    const std::optional<FileStat> stat =
        row != nullptr ? sources[name.input]->Stat(name.path) : std::nullopt;
    if (!stat || !stat->SameFile(row->status().stat)) return false;
    if (!IsUpToDate(*row, *stat)) plan.files.push_back({name, *stat, row, row});
  }
  return true;
}

}  // namespace

std::string PlannedFile::Reason() const {
  if (!problem.empty()) return "unreadable";
  if (predecessor == nullptr) return same_path == nullptr ? "new" : "replaced";
  if (predecessor != same_path) return "was " + Printable(predecessor->name().path);
  const PackedFile::Status before = predecessor->status();
  if (before.state != FileRow::State::kCurrent) return "tried again";
  if (!before.stat.SameFile(stat)) return "replaced";
  return stat.size > before.stat.size ? "grew" : "modified";
}

Plan PlanUpdate(const Sources& sources, const Catalog& catalog, const std::vector<InputMark>& marks,
                const std::optional<std::vector<FileName>>& written,
                const std::set<FileName>& missed) {
  Plan plan{.inputs = marks};
  plan.inputs.resize(sources.size());
  if (written && PlanWritten(sources, catalog, {written->begin(), written->end()}, plan)) {
    return plan;
  }
  plan.files.clear();
  for (uint32_t input = 0; input < sources.size(); ++input) {
    Compare(input, sources[input]->List(catalog, plan.inputs[input]), catalog, plan);
  }
  FindPredecessors(plan);
  KeepMissedFiles(missed, plan);
  return plan;
}

}  // namespace refold
