#pragma once

#include <rocksdb/db.h>

namespace refold {

// RocksDB's usual environment, less two costs that buy us nothing:
// - It writes no OPTIONS file, which took a third of opening a database, and which nothing reads.
// - A staged file is only sent on its way to the disk when it is finished. The ingest syncs it.
// And with one guard. When the manifest cannot be synced, RocksDB deletes the new files of an
// ingest or a compaction, though the record that names them may stand. They are kept until that is
// settled.
rocksdb::Env* DatabaseEnvironment();

// IngestExternalFiles, except that a file that could not be read is never taken in.
rocksdb::Status IngestFiles(rocksdb::DB& db,
                            const std::vector<rocksdb::IngestExternalFileArg>& files);

}  // namespace refold
