#include "storage/database.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "refold/error.h"
#include "storage/base/file.h"
#include "storage/transaction.h"
#include "tests/support/temp_folder.h"

namespace refold {
namespace {

// Left to itself, RocksDB 7.8 passes over the whole file and reports nothing.
TEST(Database, ReportsDamageAtTheStartOfAnyFileOfALevel) {
  const TempFolder folder;
  const auto database = std::make_shared<Database>(folder / "db", Database::Access::kCreate);
  Transaction transaction(*database, 0);
  for (const std::string_view value : {"first", "second", "third"}) {
    TableWriter& file = transaction.NewWriter(Family::kShuffle);
    file.Put(value, fmt::format("the {} row", value));
    file.Close();
  }
  transaction.Commit();
  for (const auto& entry : std::filesystem::directory_iterator(folder / "db")) {
    const File file(entry.path(), O_RDWR);
    const size_t at = file.ReadAll().find("the second row");
    if (at != std::string::npos) file.WriteAt(at, "T");
  }

  const Snapshot snapshot(database);
  for (const bool bulk : {false, true}) {
    Cursor cursor = snapshot.Open(Family::kShuffle, bulk);
    ASSERT_TRUE(cursor.Seek(""));
    EXPECT_THROW(cursor.Next(), Error);
    EXPECT_THROW(snapshot.Open(Family::kShuffle, bulk).Seek("g"), Error);
  }
  EXPECT_THROW(database->CompactAll(), Error);
}

// RocksDB gives each file of a commit a sequence number of its own, so those do not tell layers.
TEST(Database, CompactsRecentFilesByLayersAndByTheirNumber) {
  const TempFolder folder;
  Database database(folder / "db", Database::Access::kCreate);
  const auto files_after_commit = [&](int files, size_t value_bytes) {
    Transaction transaction(database, 0);
    for (int i = 0; i < files; ++i) {
      transaction.NewWriter(Family::kResults).Put(NumericKey(i), std::string(value_bytes, 'x'));
    }
    transaction.Commit();
    database.Maintain(0);
    return database.UsageOf(Family::kResults).files - 12;
  };
  ASSERT_EQ(files_after_commit(12, 100'000), 0);
  for (uint64_t layers = 1; layers < 5; ++layers) EXPECT_EQ(files_after_commit(2, 1), 2 * layers);
  EXPECT_EQ(files_after_commit(2, 1), 1);
  EXPECT_EQ(files_after_commit(12, 1), 1);
}

TEST(Database, ClearsDeletionsThatASnapshotKeptAndLeavesCleanFilesAlone) {
  const TempFolder folder;
  const auto database = std::make_shared<Database>(folder / "db", Database::Access::kCreate);
  const auto commit = [&](int first, int count, bool deletes) {
    Transaction transaction(*database, 0);
    TableWriter& rows = transaction.NewWriter(Family::kResults);
    for (int i = first; i < first + count; ++i) {
      deletes ? rows.Delete(NumericKey(i)) : rows.Put(NumericKey(i), std::string(10'000, 'x'));
    }
    transaction.Commit();
    database->Maintain(0);
    return database->UsageOf(Family::kResults);
  };
  for (const int first : {0, 100, 200}) commit(first, 10, false);
  commit(300, 100, false);
  EXPECT_EQ(commit(300, 100, true).files, 3);

  commit(300, 100, false);
  {
    const Snapshot held(database);
    EXPECT_GT(commit(300, 100, true).bytes, 1'000'000);
  }
  EXPECT_LT(commit(0, 1, false).bytes, 400'000);
}

}  // namespace
}  // namespace refold
