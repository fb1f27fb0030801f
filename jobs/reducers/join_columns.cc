#include "jobs/reducers/join_columns.h"

#include <fmt/core.h>

#include <algorithm>

#include "jobs/names.h"
#include "storage/base/text.h"

namespace refold {
namespace {

// A key part or a value of one side, with the other names that it goes by.
struct Candidate {
  JoinColumn column;
  std::string by_input;  // "orders.id"
  std::string by_side;   // "left.id"
  bool in_default_row = true;
};

std::vector<Candidate> Candidates(const InputInfo& left, const InputInfo& right) {
  std::vector<Candidate> all;
  const auto add = [&](JoinColumn::Source side, bool key) {
    const InputInfo& input = side == JoinColumn::kLeft ? left : right;
    const std::string side_name = side == JoinColumn::kLeft ? "left" : "right";
    const std::vector<FieldInfo>& fields = key ? input.mapper.key : input.mapper.values;
    for (size_t i = 0; i < fields.size(); ++i) {
      all.push_back({.column = {key ? JoinColumn::kKey : side, i, fields[i].name},
                     .by_input = fmt::format("{}.{}", input.name.empty() ? side_name : input.name,
                                             fields[i].name),
                     .by_side = fmt::format("{}.{}", side_name, fields[i].name),
                     .in_default_row = !key || side == JoinColumn::kLeft});
    }
  };
  add(JoinColumn::kLeft, true);
  add(JoinColumn::kLeft, false);
  add(JoinColumn::kRight, false);
  add(JoinColumn::kRight, true);
  return all;
}

bool SameCell(const JoinColumn& a, const JoinColumn& b) {
  return a.source == b.source && a.index == b.index;
}

const Candidate& Find(const std::vector<Candidate>& candidates, const Options& reference) {
  const std::string wanted = FoldedName(reference.Text());
  const Candidate* found = nullptr;
  std::vector<std::string> names;
  for (const Candidate& candidate : candidates) {
    if (wanted == FoldedName(candidate.by_input)) return candidate;
    names.push_back(reference.Text().find('.') == std::string::npos ? candidate.column.name
                                                                    : candidate.by_input);
  }
  for (const Candidate& candidate : candidates) {
    if (wanted != FoldedName(candidate.column.name) && wanted != FoldedName(candidate.by_side)) {
      continue;
    }
    if (found != nullptr && !SameCell(found->column, candidate.column)) {
      reference.Fail(Quoted(reference.Text()) + " could be " + Quoted(found->by_input) + " or " +
                     Quoted(candidate.by_input) + "; write one of those");
    }
    if (found == nullptr) found = &candidate;
  }
  if (found == nullptr) {
    reference.Fail(Quoted(reference.Text()) + " is in neither mapper's `key` or `value`" +
                   Suggestion(reference.Text(), names));
  }
  return *found;
}

Candidate Choose(const std::vector<Candidate>& candidates, const Options& entry) {
  static const std::vector<std::string> keys = {"name", "of"};
  if (entry.kind() != Options::Kind::kMapping) return Find(candidates, entry);
  entry.CheckKeys("a column", keys);
  Candidate chosen = Find(candidates, entry.Required("of"));
  if (entry["name"].present()) chosen.column.name = chosen.by_input = entry["name"].Text();
  return chosen;
}

}  // namespace

std::vector<JoinColumn> JoinColumns(const Options& columns, const InputInfo& left,
                                    const InputInfo& right) {
  const std::vector<Candidate> candidates = Candidates(left, right);
  std::vector<Candidate> chosen;
  if (!columns.present()) {
    std::ranges::copy_if(candidates, std::back_inserter(chosen), &Candidate::in_default_row);
  } else if (columns.kind() == Options::Kind::kMapping || columns.items().empty()) {
    columns.Fail("`columns` must be a list, such as [id, left.name, {name: city, of: right.name}]");
  }
  for (const Options& entry : columns.items()) chosen.push_back(Choose(candidates, entry));

  std::vector<JoinColumn> result;
  for (const Candidate& candidate : chosen) {
    const auto namesakes = std::ranges::count_if(
        chosen, [&](const Candidate& other) { return other.column.name == candidate.column.name; });
    JoinColumn& column = result.emplace_back(candidate.column);
    if (namesakes > 1 && column.source != JoinColumn::kKey) column.name = candidate.by_input;
  }
  return result;
}

}  // namespace refold
