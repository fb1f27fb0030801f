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

}  // namespace
}  // namespace refold
