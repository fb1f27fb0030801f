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

std::string FileKey(FileNameView name) {
  return std::string(kFilePrefix).append(NumericKey(name.input)).append(name.path);
}

void ForEachFileRow(const Snapshot& snapshot, const auto& visit) {
  Cursor rows = snapshot.Open(Family::kCatalog, /*bulk=*/true);
  for (rows.Seek(kFilePrefix); rows.valid() && rows.key().starts_with(kFilePrefix); rows.Next()) {
    visit(rows.value());
  }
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
  ForEachFileRow(snapshot, [&](std::string_view row) { visit(archive::Decode<FileRow>(row)); });
}

std::string NewIdentity() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

Catalog::Catalog(const Snapshot& snapshot) : head_(ReadHead(snapshot)), segments_(snapshot) {
  ForEachFileRow(snapshot, [&](std::string_view row) { Count(files_.emplace_back(row), 1); });
}

size_t Catalog::LowerBound(FileNameView name) const {
  return static_cast<size_t>(std::ranges::lower_bound(files_, name, {}, &PackedFile::name) -
                             files_.begin());
}

std::span<const PackedFile> Catalog::FilesOf(uint32_t input) const {
  return files().first(LowerBound({input + 1})).subspan(LowerBound({input}));
}

size_t Catalog::PlaceOf(const FileEdit& edit) const {
  return edit.before != nullptr ? static_cast<size_t>(edit.before - files_.data())
                                : LowerBound(edit.name());
}

const PackedFile* Catalog::FindFile(const FileName& name) const {
  const FileNameView wanted = FileNameView::Of(name);
  const size_t place = LowerBound(wanted);
  return place < files_.size() && files_[place].name() == wanted ? &files_[place] : nullptr;
}

void Catalog::ForEachTroubledFile(const std::function<void(FileRow&&)>& visit) const {
  for (const FileName& name : troubled_) visit(files_[LowerBound(FileNameView::Of(name))].Unpack());
}

void Catalog::AddSegments(std::vector<SegmentRow> segments, bool are_stored) {
  segments_.Add(std::move(segments), are_stored);
}

std::vector<SegmentId> Catalog::UnreferencedAfter(const FileEdits& edits) const {
  std::map<SegmentId, int64_t> changes;
  const auto count = [&](const FileRow& file, int64_t times) {
    for (const SegmentId id : file.segments) changes[id] += times;
    for (const SegmentId id : file.spare) changes[id] += times;
  };
  for (const FileEdit& edit : edits) {
    if (edit.before != nullptr) count(edit.before->Unpack(), -1);
    if (edit.after) count(edit.after.Unpack(), 1);
  }
  return segments_.UnreferencedAfter(std::move(changes));
}

FileRow::State Catalog::Count(const PackedFile& file, int32_t times) {
  const FileRow row = file.Unpack();
  segments_.Refer(row, times);
  path_bytes_ += static_cast<uint64_t>(times) * row.name.path.size();
  if (row.state == FileRow::State::kCurrent) return row.state;
  if (times > 0) {
    troubled_.insert(troubled_.end(), row.name);
  } else {
    troubled_.erase(row.name);
  }
  return row.state;
}

void Catalog::Replace(FileEdits edits) {
  const auto is_in_place = [](const FileEdit& edit) {
    return edit.before != nullptr && edit.after;
  };
  if (std::ranges::all_of(edits, is_in_place)) {
    for (FileEdit& edit : edits) files_[PlaceOf(edit)] = std::move(edit.after);
    return;
  }
  std::vector<size_t> places;
  places.reserve(edits.size());
  for (const FileEdit& edit : edits) places.push_back(PlaceOf(edit));
  std::vector<PackedFile> merged;
  merged.reserve(files_.size() + edits.size());
  size_t next = 0;
  for (size_t i = 0; i < edits.size(); ++i) {
    while (next < places[i]) merged.push_back(std::move(files_[next++]));
    if (edits[i].before != nullptr) ++next;
    if (edits[i].after) merged.push_back(std::move(edits[i].after));
  }
  while (next < files_.size()) merged.push_back(std::move(files_[next++]));
  files_ = std::move(merged);
}

void Catalog::Apply(FileEdits&& edits, Head head, Transaction& transaction) {
  TableWriter& rows = transaction.NewWriter(Family::kCatalog);
  const auto count = [&](const PackedFile& file, int32_t times) {
    const FileRow::State state = Count(file, times);
    head.held += state == FileRow::State::kHeld ? static_cast<uint64_t>(times) : 0;
    head.pending += state == FileRow::State::kPending ? static_cast<uint64_t>(times) : 0;
  };
  for (const FileEdit& edit : edits) {
    if (edit.before != nullptr) count(*edit.before, -1);
    if (edit.after) count(edit.after, 1);
    const std::string key = FileKey(edit.name());
    edit.after ? rows.Put(key, edit.after.bytes()) : rows.Delete(key);
  }
  Replace(std::move(edits));
  head.files = files_.size();
  const Head before = std::exchange(head_, std::move(head));
  rows.Put(kHeadKey, archive::Encode(head_).view());
  StageLinks(rows, before, head_);
  segments_.Settle(transaction);
}

}  // namespace refold
