#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "refold/mapper.h"
#include "storage/base/arena.h"

namespace refold {

// Emits side by side. All text is padded.
struct EmitBatch {
  std::vector<const Record*> records;  // that each came from
  std::vector<std::string_view> keys;
  bool keys_encoded = false;  // else each is one text part
  std::vector<Value> values;  // the same number for each
  Arena text;                 // for what is not in the records
};

// A mapper that can also take many records in a call, which is several times as fast. If any of
// them is bad, the batch is dropped and they go through Map one by one.
class BatchMapper : public Mapper {
 public:
  // Puts in `out` just what Map would emit for some records at the start, and returns how many
  // those are. 0 leaves the first to Map. It counts nothing, and may stop at a rejection.
  virtual size_t MapBatch(std::span<const Record> records, Emitter& rejections, EmitBatch& out) = 0;

 protected:
  static void TakeOnePerRecord(std::span<const Record> records, EmitBatch& out) {
    out.records.resize(records.size());
    for (size_t i = 0; i < records.size(); ++i) out.records[i] = &records[i];
  }

  // For keys that were encoded one after another, and so far have only their sizes.
  static void PlaceKeys(const char* first, EmitBatch& out) {
    out.keys_encoded = true;
    for (std::string_view& key : out.keys) {
      key = {first, key.size()};
      first += key.size();
    }
  }
};

}  // namespace refold
