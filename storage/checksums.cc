#include "storage/checksums.h"

#include <rocksdb/convenience.h>

#include "storage/base/file_checks.h"
#include "storage/base/text.h"
#include "storage/database_internals.h"

namespace refold {
namespace {

void VerifyFiles(const Database& database, const std::function<void()>& check_stop,
                 ChecksumReport& report) {
  const Database::Internals& self = database.internals();
  const rocksdb::Options options = self.db->GetOptions();
  std::vector<rocksdb::LiveFileMetaData> files;
  self.db->GetLiveFilesMetaData(&files);
  for (const rocksdb::LiveFileMetaData& file : files) {
    check_stop();
    const std::string path = self.folder / file.relative_filename;
    const rocksdb::Status status =
        rocksdb::VerifySstFileChecksum(options, rocksdb::EnvOptions(options), path);
    // A writer has compacted it away since. What is read from it is still checked as it is read.
    if (!status.ok() && !StatIfPresent(path)) continue;
    ++report.files;
    report.bytes += file.size;
    if (!status.ok()) report.failures.push_back(Printable(path + ": " + status.ToString()));
  }
}

}  // namespace

ChecksumReport VerifyChecksums(const std::vector<const Database*>& databases,
                               const std::function<void()>& check_stop) {
  ChecksumReport report;
  for (const Database* database : databases) VerifyFiles(*database, check_stop, report);
  return report;
}

}  // namespace refold
