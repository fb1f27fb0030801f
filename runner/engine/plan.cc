#include "runner/engine/plan.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "storage/base/text.h"

namespace refold {
namespace {

bool IsUpToDate(const FileRow& known, const FileStat& now) {
  return known.state == FileRow::State::kCurrent && known.stat_is_proof && known.stat == now;
}

bool IsBelow(std::string_view path, std::string_view folder) {
  return folder.empty() ||
         (path.starts_with(folder) && path.substr(folder.size()).starts_with('/'));
}

// Walks the listing and the catalog, both in input order.
void Compare(uint32_t input, Listing listing, const Catalog& catalog, Plan& plan) {
  auto known = catalog.files().lower_bound({input, ""});
  const auto end = catalog.files().lower_bound({input + 1, ""});
  const auto pass_removed = [&] {
    const std::string& path = known->first.path;
    const bool hidden =
        std::ranges::any_of(listing.unreadable, [&](const UnreadablePath& unreadable) {
          return path == unreadable.path || IsBelow(path, unreadable.path);
        });
    if (!hidden) plan.removed.push_back(&known->second);
    if (!hidden && !listing.settled) plan.missed.insert(known->first);
    ++known;
  };
  for (ListedFile& file : listing.files) {
    while (known != end && known->first.path < file.path) pass_removed();
    const FileRow* row =
        known != end && known->first.path == file.path ? &known++->second : nullptr;
    if (row == nullptr || !IsUpToDate(*row, file.stat)) {
      plan.files.push_back({{input, std::move(file.path)}, file.stat, row});
    }
  }
  while (known != end) pass_removed();
  for (const UnreadablePath& unreadable : listing.unreadable) {
    const FileRow* row = catalog.FindFile({input, unreadable.path});
    plan.files.push_back({{input, unreadable.path},
                          row != nullptr ? row->stat : FileStat{},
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
  explicit Heirs(Plan& plan) : plan_(plan), unclaimed_(plan.removed.begin(), plan.removed.end()) {
    for (PlannedFile& file : plan.files) {
      if (file.same_path == nullptr) continue;
      if (file.same_path->stat.SameFile(file.stat)) {
        file.predecessor = file.same_path;
      } else {
        unclaimed_.insert(file.same_path);
      }
    }
  }

  // `trait` takes a name and a stat.
  void MatchBy(const auto& trait, bool only_held = false) {
    if (unclaimed_.empty()) return;
    const auto of = [&](const auto& file) {
      return std::pair(file.name.input, trait(file.name, file.stat));
    };
    std::multimap<decltype(of(PlannedFile{})), const FileRow*> rows;
    for (const FileRow* row : unclaimed_) {
      if (!only_held || row->state == FileRow::State::kHeld) rows.emplace(of(*row), row);
    }
    for (PlannedFile& file : plan_.files) {
      const auto row = file.predecessor == nullptr ? rows.find(of(file)) : rows.end();
      if (row == rows.end()) continue;
      file.predecessor = row->second;
      unclaimed_.erase(row->second);
      rows.erase(row);
    }
  }

 private:
  Plan& plan_;
  std::set<const FileRow*> unclaimed_;
};

void FindPredecessors(Plan& plan) {
  Heirs heirs(plan);
  heirs.MatchBy([](const FileName&, const FileStat& stat) {
    return std::tuple(stat.device, stat.inode, stat.born);
  });
  heirs.MatchBy([](const FileName& name, const FileStat&) { return std::string_view(name.path); });
  heirs.MatchBy(
      [](const FileName& name, const FileStat&) { return WithoutArchiveSuffix(name.path); });
  // A held file that was moved by copying it.
  heirs.MatchBy([](const FileName&, const FileStat& stat) { return stat.size; },
                /*only_held=*/true);
}

// A file that is moved about can elude a listing. It is gone only if it turned up under another
// name, or has been missed twice.
void KeepMissedFiles(const std::set<FileName>& missed_before, Plan& plan) {
  if (plan.missed.empty()) return;
  for (const FileName& name : missed_before) plan.missed.erase(name);
  for (const PlannedFile& file : plan.files) {
    if (file.predecessor != nullptr) plan.missed.erase(file.predecessor->name);
  }
  std::erase_if(plan.removed, [&](const FileRow* row) { return plan.missed.contains(row->name); });
}

bool PlanWritten(const Sources& sources, const Catalog& catalog, std::set<FileName> names,
                 Plan& plan) {
  if (catalog.head().pending > 0) {
    for (const auto& [name, row] : catalog.files()) {
      if (row.state == FileRow::State::kPending) names.insert(name);
    }
  }
  for (const FileName& name : names) {
    const FileRow* row = catalog.FindFile(name);
    const std::optional<FileStat> stat =
        row != nullptr ? sources[name.input]->Stat(name.path) : std::nullopt;
    if (!stat || !stat->SameFile(row->stat)) return false;
    if (!IsUpToDate(*row, *stat)) plan.files.push_back({name, *stat, row, row});
  }
  return true;
}

}  // namespace

std::string PlannedFile::Reason() const {
  if (!problem.empty()) return "unreadable";
  if (predecessor == nullptr) return same_path == nullptr ? "new" : "replaced";
  if (predecessor != same_path) return "was " + Printable(predecessor->name.path);
  if (predecessor->state != FileRow::State::kCurrent) return "tried again";
  if (!predecessor->stat.SameFile(stat)) return "replaced";
  return stat.size > predecessor->stat.size ? "grew" : "modified";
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
