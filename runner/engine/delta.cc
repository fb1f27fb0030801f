#include "runner/engine/delta.h"

namespace refold {
namespace {

std::vector<SegmentId> SequenceOf(const Catalog& catalog, const FileEdits& edits) {
  std::vector<SegmentId> sequence;
  const auto add = [&](const FileRow& file) {
    sequence.insert(sequence.end(), file.segments.begin(), file.segments.end());
  };
  auto edit = edits.begin();
  const auto add_edit = [&] {
    const std::optional<FileRow>& edited = edit++->second;
    if (edited) add(*edited);
  };
  for (const auto& [name, file] : catalog.files()) {
    while (edit != edits.end() && edit->first < name) add_edit();
    edit != edits.end() && edit->first == name ? add_edit() : add(file);
  }
  while (edit != edits.end()) add_edit();
  return sequence;
}

}  // namespace

Delta::Delta(const ReducerTraits& reducer, const Catalog& catalog, const FileEdits& edits) {
  for (const auto& [name, edited] : edits) {
    if (const FileRow* old = catalog.FindFile(name)) {
      for (const SegmentId id : old->segments) --weights[id];
    }
    if (edited) {
      for (const SegmentId id : edited->segments) ++weights[id];
    }
  }
  std::erase_if(weights, [](const auto& weight) { return weight.second == 0; });
  if (!HasLists(reducer)) return;
  before = PlacementOrder(SequenceOf(catalog, {}));
  after = PlacementOrder(SequenceOf(catalog, edits));
  for (const SegmentId id : MovedSegments(before, after)) weights.try_emplace(id, 0);
}

}  // namespace refold
