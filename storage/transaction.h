#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "storage/database.h"

namespace rocksdb {
class SstFileWriter;
}

namespace refold {

class Transaction;

// Stages rows of one family, in ascending order, for one thread. The ranges of a transaction's
// writers must not overlap.
class TableWriter {
 public:
  TableWriter(Transaction& transaction, Family family);
  ~TableWriter();

  void Put(std::string_view key, std::string_view value) { Add({Row::Kind::kPut, key, value}); }
  // See page_patch.h.
  void Merge(std::string_view key, std::string_view patch) { Add({Row::Kind::kMerge, key, patch}); }
  void Delete(std::string_view key) { Add({Row::Kind::kDelete, key}); }
  // Optional: lets each thread finish its own file.
  void Close();

 private:
  friend class Transaction;

  struct Row {
    enum class Kind : uint8_t { kPut, kMerge, kDelete };

    Kind kind;
    std::string_view key;
    std::string_view value;

    // To a batch or a file.
    auto WriteTo(auto& target, auto... family) const;
  };

  void Add(const Row& row);
  void AddToFile(const Row& row);
  void MoveRowsToFile();
  template <typename Visit>
  void ForEachRow(const Visit& visit) const;

  Transaction& transaction_;
  Family family_;
  Buffer rows_;
  std::unique_ptr<rocksdb::SstFileWriter> file_;
  std::vector<std::string> paths_;
};

// Rows that become visible together. A small transaction is one write to the log; a large one is
// sorted files that RocksDB takes over, which is 50 times as fast. It is never some of each.
class Transaction {
 public:
  Transaction(Database& database, size_t most_logged_bytes)
      : database_(database), most_logged_bytes_(most_logged_bytes) {}

  // Any thread may call it. The writer lasts as long as the transaction.
  TableWriter& NewWriter(Family family);

  // A crash leaves all of it or none, and snapshots keep seeing what they saw. Unless `durable`,
  // a power loss may undo it until a later durable commit.
  void Commit(bool durable = true);

 private:
  friend class TableWriter;

  bool is_large() const { return bytes_.load(std::memory_order_relaxed) > most_logged_bytes_; }
  void Log(bool durable);
  void Ingest();

  Database& database_;
  size_t most_logged_bytes_;
  std::atomic<uint64_t> bytes_ = 0;
  std::mutex mutex_;
  std::list<TableWriter> writers_;
};

}  // namespace refold
