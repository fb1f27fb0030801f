// Fuzz targets for stored forms that are read from a database or a file: patches, the feed, results
// and run files.
#include <fcntl.h>

#include <algorithm>
#include <cstdlib>
#include <tuple>

#include "refold/error.h"
#include "refold/key.h"
#include "storage/feed.h"
#include "storage/page_cursor.h"
#include "storage/page_patch.h"
#include "storage/results.h"
#include "storage/run_file.h"
#include "storage/shard.h"
#include "tests/fuzz/targets.h"
#include "tests/support/temp_folder.h"

namespace refold {
namespace {

// Count and payload by key, column and subkey.
using Entries =
    std::map<std::tuple<std::string, uint8_t, std::string>, std::pair<int64_t, std::string>>;

const TempFolder& Folder() {
  static const TempFolder folder;
  return folder;
}

// Each check gets an empty one, or one in which it overwrites all that it reads.
std::shared_ptr<Database> SomeDatabase() {
  constexpr size_t kUsesBeforeItIsLarge = 2000;
  const std::filesystem::path folder = Folder() / "db";
  static std::shared_ptr<Database> database;
  static size_t uses = 0;
  if (uses++ % kUsesBeforeItIsLarge == 0) {
    database.reset();
    std::filesystem::remove_all(folder);
    database = std::make_shared<Database>(folder, Database::Access::kCreate);
  }
  // Before the statics that RocksDB made to open it.
  static const bool closes_at_exit = std::atexit([] { database.reset(); }) == 0;
  REFOLD_CHECK(closes_at_exit);
  return database;
}

void Commit(Database& database, Family family, const std::function<void(TableWriter&)>& stage) {
  Transaction transaction(database, SIZE_MAX);
  stage(transaction.NewWriter(family));
  transaction.Commit(/*durable=*/false);
}

// Dealt out in turn. Few subkeys and columns, so that positions often meet.
std::array<Entries, 4> DealEntries(std::string_view bytes) {
  std::array<Entries, 4> hands;
  const std::vector<std::string> pieces = Pieces(bytes);
  for (size_t i = 0; i + 1 < pieces.size(); i += 2) {
    const std::string& rest = pieces[i + 1];
    const auto dice = static_cast<uint8_t>(rest.c_str()[0]);
    const Entries::key_type position(Key().AddText(pieces[i]).encoded(), dice % 2 * 9,
                                     std::string(dice / 2 % 3, 's'));
    hands[i / 2 % hands.size()][position] = {dice / 6 % 3, rest.substr(rest.empty() ? 0 : 1)};
  }
  return hands;
}

void AddEntries(const Entries& entries, PageBuilder& pages) {
  for (const auto& [position, content] : entries) {
    const Buffer key(std::get<0>(position));
    const Buffer subkey(std::get<2>(position));
    const Buffer payload(content.second);
    pages.Add({key.view(), subkey.view(), payload.view(), content.first, std::get<1>(position)});
  }
}

Buffer PageOf(const Entries& entries) {
  Buffer page;
  PageBuilder pages(PageBuilder::kNeverSplit,
                    [&](const PageInfo& /*info*/, std::string_view bytes) { page.Append(bytes); });
  AddEntries(entries, pages);
  pages.Finish();
  return page;
}

// They must come after those that are there.
void ReadEntries(std::string_view page, Entries& entries) {
  const Buffer padded(page);
  PageCursor cursor;
  for (cursor.Open(padded.view()); cursor.Next();) {
    const Entry& entry = cursor.entry();
    const Entries::key_type position(entry.key, entry.column, entry.subkey);
    REFOLD_CHECK(entries.empty() || entries.rbegin()->first < position);
    entries[position] = {entry.count, std::string(entry.payload)};
  }
}

void DropRemovals(Entries& entries) {
  std::erase_if(entries, [](const auto& entry) { return entry.second.first == 0; });
}

// Patches give what a map gives, whether we apply each or RocksDB has them all applied.
void CheckPatches(std::string_view bytes, size_t size) {
  const std::array<Entries, 4> hands = DealEntries(bytes);
  Entries expected = hands.front();
  DropRemovals(expected);
  if (expected.empty()) return;
  const std::shared_ptr<Database> database = SomeDatabase();
  Commit(*database, Family::kShuffle, [&](auto& rows) { rows.Put("a", PageOf(expected).view()); });
  for (const Entries& changes : std::span(hands).subspan(1)) {
    if (changes.empty()) return;
    const Buffer patch = PageOf(changes);
    Entries got;
    PageBuilder pages(1 + size, [&](auto& /*info*/, auto page) { ReadEntries(page, got); });
    ApplyPatch(PageOf(expected).view(), patch.view(), pages);
    pages.Finish();
    for (const auto& [position, content] : changes) expected[position] = content;
    DropRemovals(expected);
    REFOLD_CHECK(got == expected);
    if (expected.empty()) return;

    Commit(*database, Family::kShuffle, [&](auto& rows) { rows.Merge("a", patch.view()); });
    Buffer page;
    REFOLD_CHECK(Snapshot(database).Get(Family::kShuffle, "a", page));
    got.clear();
    ReadEntries(page.view(), got);
    REFOLD_CHECK(got == expected);
  }
}

// The first byte says where the page ends and its patch starts.
void DecodePatch(std::string_view bytes) {
  const size_t cut = ByteReader(bytes).Byte();
  const std::string_view page = bytes.substr(1, cut);
  const std::string_view patch = bytes.substr(1 + page.size());
  const std::shared_ptr<Database> database = SomeDatabase();
  Commit(*database, Family::kShuffle, [&](TableWriter& rows) { rows.Put("a", page); });
  Commit(*database, Family::kShuffle, [&](TableWriter& rows) { rows.Merge("a", patch); });
  Buffer patched;
  Snapshot(database).Get(Family::kShuffle, "a", patched);
  PageBuilder pages(64, [](const PageInfo& /*info*/, std::string_view /*page*/) {});
  ApplyPatch(Buffer(page).view(), patch, pages);
}

// What a row of the feed gives is all of that row.
void DecodeChanges(std::string_view row) {
  const std::shared_ptr<Database> database = SomeDatabase();
  Commit(*database, Family::kChanges, [&](auto& rows) { rows.Put(NumericKey(1U, 1U, 0U), row); });
  const Snapshot snapshot(database);
  Buffer again;
  Change change;
  for (ChangeCursor cursor(snapshot, 1); cursor.Next(change);) {
    for (const auto part : {change.key, change.old_rows, change.new_rows}) AppendSized(again, part);
  }
  // A size may be written in more bytes than it needs.
  REFOLD_CHECK(again.size() < row.size() || again.view() == row);
}

void DecodeResultKey(std::string_view row_key) {
  REFOLD_CHECK(row_key.starts_with(ResultRowKey::Parse(row_key).key));
}

// Each shard gets its entries of each run. After a flipped bit it gets the same, or an error.
void CheckRunFile(std::string_view bytes, size_t number) {
  const std::array<Entries, 4> runs = DealEntries(bytes);
  const size_t shards = 1 + number % 3;
  Folder().Remove("runs");
  RunFileWriter writer(Folder() / "runs", shards, 1 + number % 64, 1 + number);
  for (size_t id = 0; id < runs.size(); ++id) {
    SegmentRow segment{.id = id};
    writer.AddRun(segment, [&](PageBuilder& pages) { AddEntries(runs[id], pages); });
  }
  writer.Close();
  const auto read_all = [&] {
    std::array<Entries, 4> all;
    for (size_t shard = 0; shard < shards; ++shard) {
      std::array<Entries, 4> own;
      ReadRunFile(Folder() / "runs", shard,
                  [&](SegmentId id, auto& /*info*/, auto page) { ReadEntries(page, own.at(id)); });
      for (size_t id = 0; id < runs.size(); ++id) all[id].merge(own[id]);
    }
    REFOLD_CHECK(all == runs);
  };
  read_all();

  std::string file = Folder().Read("runs");
  const uint64_t bit = Hash64(bytes) % (8 * file.size());
  file[bit / 8] = static_cast<char>(file[bit / 8] ^ 1 << bit % 8);
  Folder().Write("runs", file);
  try {
    read_all();
  } catch (const Error& error) {
    REFOLD_CHECK(std::string_view(error.what()).find("a map task's") != std::string_view::npos);
  }
}

// Any bytes as a block, with the checksums that let them through.
void DecodeRunBlock(std::string_view block) {
  constexpr size_t kPlace = 3 * sizeof(uint64_t);
  const std::string index = NumericKey(2 * kPlace, block.size(), Hash64(block));
  Folder().Write("runs", NumericKey(kPlace, kPlace, Hash64(index)).append(index).append(block));
  ReadRunFile(Folder() / "runs", 0, [](SegmentId /*id*/, auto& /*info*/, auto /*page*/) {});
}

}  // namespace

ChecksByTarget TableTargets() {
  return {{"patch", {CheckPatches, MayRefuse(DecodePatch)}},
          {"feed", {MayRefuse(DecodeChanges)}},
          {"results", {MayRefuse(DecodeResultKey)}},
          {"run_file", {CheckRunFile, MayRefuse(DecodeRunBlock)}}};
}

}  // namespace refold
