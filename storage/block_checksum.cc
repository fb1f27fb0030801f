#include "storage/base/hash.h"

// RocksDB checks each block with a copy of XXH3 that is built for the oldest CPUs. The linker's
// --wrap sends those calls here, to the same function on this CPU's widest vectors.
// NOLINTNEXTLINE(*-reserved-identifier,*-identifier-naming,cert-dcl*): the linker chooses the name
extern "C" uint64_t __wrap_ROCKSDB_XXH3_64bits(const char* bytes, size_t size) {
  return refold::Hash64({bytes, size});
}
