#include "runner/inspect/stored_entries.h"

#include "runner/query/result_cursor.h"
#include "storage/merger.h"

namespace refold {
namespace {

class PagedEntries final : public Entries {
 public:
  PagedEntries(const View& view, const KeyRange& range)
      : range_(range), pages_(view.shards(), Family::kShuffle, range.from, range.is_everything()) {}

  const Entry* Next() override {
    while (page_.Next() || NextPage()) {
      const std::string_view key = page_.entry().key;
      if (key >= range_.from) return key < range_.to ? &page_.entry() : nullptr;
    }
    return nullptr;
  }

 private:
  bool NextPage() {
    std::string_view bound;
    std::string_view page;
    if (!pages_.Next(bound, page)) return false;
    page_.Open(page);
    return page_.Next();
  }

  KeyRange range_;
  RowsFrom pages_;
  PageCursor page_;
};

class MergedEntries final : public Entries {
 public:
  MergedEntries(std::vector<WeightedRun> runs, const MergeLimits& limits, const KeyRange& range)
      : runs_(std::move(runs), limits), merger_(runs_, range.from, range.to) {}

  const Entry* Next() override {
    if (unread_.empty()) {
      if (!merger_.NextBatch()) return nullptr;
      unread_ = merger_.entries();
    }
    return std::exchange(unread_, unread_.subspan(1)).front();
  }

 private:
  RunSet runs_;
  Merger merger_;
  std::span<const Entry* const> unread_;
};

}  // namespace

std::unique_ptr<Entries> ShuffleEntries(const View& view, const KeyRange& range) {
  return std::make_unique<PagedEntries>(view, range);
}

std::map<SegmentId, int64_t> PlacementsOf(const Catalog& catalog) {
  std::map<SegmentId, int64_t> placements;
  for (const PackedFile& file : catalog.files()) {
    for (const SegmentId id : file.Unpack().segments) ++placements[id];
  }
  return placements;
}

std::unique_ptr<Entries> RunEntries(const View& view, const Catalog& catalog,
                                    const std::map<SegmentId, int64_t>& weights,
                                    const KeyRange& range, const Limits& limits) {
  std::vector<WeightedRun> runs;
  for (const auto& [id, weight] : weights) view.shards().AddRuns(catalog.segment(id), weight, runs);
  MergeLimits merge = limits.merge;
  merge.scratch = view.scratch(limits.group_bytes);
  return std::make_unique<MergedEntries>(std::move(runs), merge, range);
}

bool KeyWalk::NextKey() {
  while (NextEntry() != nullptr) {
  }
  if (next_ == nullptr) return false;
  key_.Clear();
  key_.Append(next_->key);
  return true;
}

const Entry* KeyWalk::NextEntry() {
  if (std::exchange(next_was_given_, false)) next_ = entries_->Next();
  next_was_given_ = next_ != nullptr && next_->key == key_.view();
  return next_was_given_ ? next_ : nullptr;
}

}  // namespace refold
