#pragma once

#include <rocksdb/env.h>

namespace refold {

// RocksDB's usual environment, less two costs that buy us nothing:
// - It writes no OPTIONS file, which took a third of opening a database, and which nothing reads.
// - A staged file is only sent on its way to the disk when it is finished. The ingest syncs it.
// And with one guard. When the manifest cannot be synced, RocksDB deletes the new files of an
// ingest or a compaction, though the record that names them may stand. They are kept until that is
// settled.
rocksdb::Env* DatabaseEnvironment();

}  // namespace refold
