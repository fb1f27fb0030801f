#include "storage/catalog.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "storage/base/archive.h"

namespace refold {
namespace {

// Rows of the catalog family: "f" | input | path for each file, then the head, then the links.
constexpr std::string_view kFilePrefix = "f";
constexpr std::string_view kHeadKey = "head";
constexpr std::string_view kLinkPrefix = "link";
constexpr size_t kMostOpeningCandidates = 4;

std::string FileKey(const FileName& name) {
  return std::string(kFilePrefix) + NumericKey(name.input) + name.path;
}

// RocksDB takes a log or a manifest that is cut short or missing for a crash, and goes on with the
// next log, so a commit can vanish from between others. Each commit therefore removes the link, an
// empty row, that is named after the old head, and adds one for the new head. If a commit is lost,
// a link stays behind. The first commit adds the bare prefix too, for when nothing stays of it.
std::string LinkKey(const Head& head) {
  return std::string(kLinkPrefix) + NumericKey(Hash64(archive::Encode(head).view()));
}

void StageLinks(TableWriter& rows, const Head& before, const Head& after) {
  const std::string old_link = LinkKey(before);
  const std::string new_link = LinkKey(after);
  if (before.identity.empty()) rows.Put(kLinkPrefix, "");
  if (old_link < new_link) rows.Delete(old_link);
  rows.Put(new_link, "");
  if (old_link > new_link) rows.Delete(old_link);
}

void CheckLinks(const Snapshot& snapshot, const Head& head) {
  Cursor links = snapshot.Open(Family::kCatalog);
  if (!links.Seek(kLinkPrefix) || links.key() != kLinkPrefix || !links.Next() ||
      links.key() != LinkKey(head) || links.Next()) {
    ThrowDamaged("one of its commits is missing");
  }
}

Head ReadHead(const Snapshot& snapshot) {
  Buffer row;
  if (!snapshot.Get(Family::kCatalog, kHeadKey, row)) return {};
  Head head = archive::Decode<Head>(row.view());
  CheckLinks(snapshot, head);
  return head;
}

}  // namespace

void AddCounters(Counters& counters, const Counters& more, int64_t times) {
  for (const auto& [name, amount] : more) {
    counters[name] += amount * times;
    if (counters[name] == 0) counters.erase(name);
  }
}

bool ShardMask::Has(size_t shard) const {
  return shard / 8 < bits.size() && (bits[shard / 8] >> shard % 8 & 1) != 0;
}

void ShardMask::Add(size_t shard) {
  bits.resize(std::max(bits.size(), shard / 8 + 1));
  bits[shard / 8] |= static_cast<uint8_t>(1U << shard % 8);
}

void ShardMask::Add(const ShardMask& more) {
  bits.resize(std::max(bits.size(), more.bits.size()));
  for (size_t i = 0; i < more.bits.size(); ++i) bits[i] |= more.bits[i];
}

void Head::AddSegment(const SegmentRow& segment, int64_t times) {
  bytes += times * static_cast<int64_t>(segment.bytes);
  records += times * static_cast<int64_t>(segment.records);
  skipped += times * static_cast<int64_t>(segment.skipped);
  AddCounters(counters, segment.counters, times);
}

Head ReadCommittedHead(const Snapshot& snapshot, uint64_t at_least) {
  Head head = ReadHead(snapshot);
  if (head.result_generation == 0 || head.generation < at_least) {
    ThrowDamaged("its last commits are missing");
  }
  return head;
}

void ForEachFile(const Snapshot& snapshot, const std::function<void(FileRow&&)>& visit) {
  Cursor rows = snapshot.Open(Family::kCatalog, /*bulk=*/true);
  for (rows.Seek(kFilePrefix); rows.valid() && rows.key().starts_with(kFilePrefix); rows.Next()) {
    visit(archive::Decode<FileRow>(rows.value()));
  }
}

void StageSegment(TableWriter& segments, const SegmentRow& segment) {
  segments.Put(NumericKey(segment.id), archive::Encode(segment).view());
}

std::string NewIdentity() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

Catalog::Catalog(const Snapshot& snapshot) : head_(ReadHead(snapshot)) {
  segments_.reserve(head_.files);
  by_digest_.reserve(head_.files);
  Cursor rows = snapshot.Open(Family::kSegments, /*bulk=*/true);
  for (rows.Seek(""); rows.valid(); rows.Next()) {
    AddSegment(archive::Decode<SegmentRow>(rows.value()));
  }
  ForEachFile(snapshot, [&](FileRow&& file) {
    Refer(file, 1);
    FileName name = file.name;
    files_.emplace_hint(files_.end(), std::move(name), std::move(file));
  });
}

const FileRow* Catalog::FindFile(const FileName& name) const {
  const auto found = files_.find(name);
  return found == files_.end() ? nullptr : &found->second;
}

const SegmentRow& Catalog::segment(SegmentId id) const {
  const auto found = segments_.find(id);
  if (found == segments_.end()) ThrowDamaged("a segment is missing");
  return found->second.row;
}

const SegmentRow* Catalog::FindSegment(uint64_t context, const Digest& digest) const {
  for (auto [at, end] = by_digest_.equal_range(context ^ digest.low); at != end; ++at) {
    if (at->second->context == context && at->second->digest == digest) return at->second;
  }
  return nullptr;
}

std::vector<const SegmentRow*> Catalog::FindByOpening(uint64_t context, uint64_t opening) const {
  std::vector<const SegmentRow*> found;
  for (auto at = by_opening_.lower_bound({context ^ opening, 0});
       at != by_opening_.end() && at->first == (context ^ opening) &&
       found.size() < kMostOpeningCandidates;
       ++at) {
    found.push_back(&segment(at->second));
  }
  return found;
}

std::vector<SegmentRow> Catalog::Segments() const {
  std::vector<SegmentRow> rows;
  rows.reserve(segments_.size());
  for (const auto& [id, segment] : segments_) rows.push_back(segment.row);
  return rows;
}

std::vector<SegmentId> Catalog::UnreferencedAfter(const FileEdits& edits) const {
  std::map<SegmentId, int64_t> changes;
  for (const SegmentId id : maybe_unreferenced_) changes.emplace(id, 0);
  const auto count = [&](const FileRow& file, int64_t times) {
    for (const SegmentId id : file.segments) changes[id] += times;
    for (const SegmentId id : file.spare) changes[id] += times;
  };
  for (const auto& [name, file] : edits) {
    if (const FileRow* before = FindFile(name)) count(*before, -1);
    if (file) count(*file, 1);
  }
  std::vector<SegmentId> unreferenced;
  for (const auto& [id, change] : changes) {
    if (segments_.at(id).references + change == 0) unreferenced.push_back(id);
  }
  return unreferenced;
}

void Catalog::AddSegment(SegmentRow segment, bool is_stored) {
  const SegmentId id = segment.id;
  if (!is_stored) unstored_.insert(id);
  const SegmentRow& row = segments_.emplace(id, Segment{std::move(segment)}).first->second.row;
  by_digest_.emplace(row.context ^ row.digest.low, &row);
  if (row.bytes >= SegmentRow::kOpeningBytes) by_opening_.emplace(row.context ^ row.opening, id);
  maybe_unreferenced_.push_back(id);
  next_segment_id_ = std::max(next_segment_id_, id + 1);
  for (const StoredRun& run : row.runs) {
    next_run_id_ = std::max(next_run_id_, run.id + 1);
    run_bytes_ += run.stored_bytes();
  }
}

void Catalog::Refer(const FileRow& file, int64_t times) {
  for (const std::vector<SegmentId>* ids : {&file.segments, &file.spare}) {
    for (const SegmentId id : *ids) {
      const auto found = segments_.find(id);
      if (found == segments_.end()) ThrowDamaged("a file's segment is missing");
      found->second.references += times;
      if (found->second.references == 0) maybe_unreferenced_.push_back(id);
    }
  }
}

void Catalog::Apply(FileEdits&& edits, Head head, Transaction& transaction) {
  TableWriter& rows = transaction.NewWriter(Family::kCatalog);
  const auto count = [&](const FileRow& file, int64_t times) {
    head.held += file.state == FileRow::State::kHeld ? static_cast<uint64_t>(times) : 0;
    head.pending += file.state == FileRow::State::kPending ? static_cast<uint64_t>(times) : 0;
    Refer(file, times);
  };
  for (auto& [name, file] : edits) {
    auto before = files_.extract(name);
    if (file) count(*file, 1);
    if (before) count(before.mapped(), -1);
    if (!file) {
      rows.Delete(FileKey(name));
      continue;
    }
    rows.Put(FileKey(name), archive::Encode(*file).view());
    files_.emplace_hint(files_.end(), name, std::move(*file));
  }
  head.files = files_.size();
  const Head before = std::exchange(head_, std::move(head));
  rows.Put(kHeadKey, archive::Encode(head_).view());
  StageLinks(rows, before, head_);
  SettleSegments(transaction);
}

void Catalog::SettleSegments(Transaction& transaction) {
  TableWriter& segment_rows = transaction.NewWriter(Family::kSegments);
  std::vector<StoredRun> runs;
  std::ranges::sort(maybe_unreferenced_);
  for (const SegmentId id : std::exchange(maybe_unreferenced_, {})) {
    const auto found = segments_.find(id);
    if (found == segments_.end()) continue;
    const SegmentRow& row = found->second.row;
    const bool is_unstored = unstored_.erase(id) > 0;
    if (found->second.references != 0) {
      if (is_unstored) StageSegment(segment_rows, row);
      continue;
    }
    segment_rows.Delete(NumericKey(id));
    runs.insert(runs.end(), row.runs.begin(), row.runs.end());
    by_opening_.erase({row.context ^ row.opening, id});
    auto indexed = by_digest_.equal_range(row.context ^ row.digest.low).first;
    while (indexed->second != &row) ++indexed;
    by_digest_.erase(indexed);
    segments_.erase(found);
  }
  run_bytes_ -= DeleteRuns(std::move(runs), transaction);
}

}  // namespace refold
