#include "storage/transaction.h"

#include <fmt/core.h>
#include <rocksdb/sst_file_writer.h>
#include <unistd.h>

#include "storage/database_internals.h"
#include "storage/file_system.h"

namespace refold {
namespace {

constexpr uint64_t kFileBytes = uint64_t{128} << 20;
// Many small commits in one update must not pile up in memory.
constexpr uint64_t kMostUnflushedBytes = uint64_t{16} << 20;

}  // namespace

TableWriter::TableWriter(Transaction& transaction, Family family)
    : transaction_(transaction), family_(family) {}

TableWriter::~TableWriter() {
  for (const std::string& path : paths_) unlink(path.c_str());
}

auto TableWriter::Row::WriteTo(auto& target, auto... family) const {
  if (kind == Kind::kDelete) return target.Delete(family..., ToSlice(key));
  return kind == Kind::kPut ? target.Put(family..., ToSlice(key), ToSlice(value))
                            : target.Merge(family..., ToSlice(key), ToSlice(value));
}

template <typename Visit>
void TableWriter::ForEachRow(const Visit& visit) const {
  for (ByteReader rows(rows_.view()); !rows.done();) {
    visit(Row{static_cast<Row::Kind>(rows.Byte()), rows.Sized(), rows.Sized()});
  }
}

void TableWriter::Add(const Row& row) {
  // What a row costs in the log and the memtable, so that many small ones count as large too.
  constexpr size_t kRowOverhead = 512;
  if (transaction_.is_large()) {
    if (!rows_.empty()) MoveRowsToFile();
    AddToFile(row);
    return;
  }
  transaction_.bytes_ += kRowOverhead + row.key.size() + row.value.size();
  rows_.Append(static_cast<char>(row.kind));
  AppendSized(rows_, row.key);
  AppendSized(rows_, row.value);
}

void TableWriter::MoveRowsToFile() {
  ForEachRow([&](const Row& row) { AddToFile(row); });
  rows_ = Buffer();
}

void TableWriter::AddToFile(const Row& row) {
  Database::Internals& self = transaction_.database_.internals();
  if (!file_) {
    const rocksdb::Options options = self.db->GetOptions(self.handle(family_));
    file_ = std::make_unique<rocksdb::SstFileWriter>(rocksdb::EnvOptions(options), options,
                                                     self.handle(family_),
                                                     /*invalidate_page_cache=*/false);
    // A name is never used twice: an old one may be a hard link to a live file.
    paths_.push_back(self.folder / fmt::format("{}{}", ++self.staged_files, kStagedSuffix));
    self.Check(file_->Open(paths_.back()));
  }
  self.Check(row.WriteTo(*file_));
  if (file_->FileSize() >= kFileBytes) self.Check(std::exchange(file_, nullptr)->Finish());
}

void TableWriter::Close() {
  if (!transaction_.is_large()) return;
  MoveRowsToFile();
  if (file_) transaction_.database_.internals().Check(std::exchange(file_, nullptr)->Finish());
}

TableWriter& Transaction::NewWriter(Family family) {
  const std::lock_guard lock(mutex_);
  return writers_.emplace_back(*this, family);
}

void Transaction::Commit(bool durable) {
  is_large() ? Ingest() : Log(durable);
  if (is_large()) database_.internals().CheckKeyRanges();
  writers_.clear();
}

void Transaction::Log(bool durable) {
  Database::Internals& self = database_.internals();
  rocksdb::WriteBatch batch;
  for (const TableWriter& writer : writers_) {
    rocksdb::ColumnFamilyHandle* const family = self.handle(writer.family_);
    writer.ForEachRow([&](const TableWriter::Row& row) { self.Check(row.WriteTo(batch, family)); });
  }
  if (batch.Count() == 0) return;
  rocksdb::WriteOptions options;
  options.sync = durable;
  const std::lock_guard gate(self.gate);
  uint64_t unflushed = 0;
  self.db->GetAggregatedIntProperty(rocksdb::DB::Properties::kCurSizeAllMemTables, &unflushed);
  if (unflushed > kMostUnflushedBytes) self.Flush();
  self.Check(self.db->Write(options, &batch));
}

void Transaction::Ingest() {
  Database::Internals& self = database_.internals();
  std::vector<rocksdb::IngestExternalFileArg> families(kFamilyNames.size());
  for (TableWriter& writer : writers_) {
    writer.Close();
    rocksdb::IngestExternalFileArg& family = families[static_cast<size_t>(writer.family_)];
    family.column_family = self.handle(writer.family_);
    family.external_files.insert(family.external_files.end(), writer.paths_.begin(),
                                 writer.paths_.end());
    family.options.move_files = true;
    family.options.write_global_seqno = false;
  }
  std::erase_if(families, [](const auto& family) { return family.external_files.empty(); });
  const std::lock_guard gate(self.gate);
  // What this builds on must be durable first. And before 7.10, RocksDB can misorder an ingested
  // file and a later flush of older rows.
  self.Flush();
  self.Check(IngestFiles(*self.db, families));
}

}  // namespace refold
