#include "storage/stream_rows.h"

#include "storage/base/archive.h"

namespace refold {

StreamSummary ReadStreamSummary(const Snapshot& snapshot) {
  Buffer row;
  if (!snapshot.Get(Family::kStream, NumericKey(0U, 0U), row)) return {};
  return archive::Decode<StreamSummary>(row.view());
}

bool StageStream(const Snapshot& snapshot, const Spool& rows, size_t partitions, Counters counters,
                 Transaction& transaction) {
  StreamSummary summary{std::move(counters)};
  for (size_t partition = 0; partition < partitions; ++partition) {
    Digester digester;
    rows.ForEachPiece(partition, [&](std::string_view packed) { digester.Add(packed); });
    summary.partitions.push_back(digester.Finish());
  }
  TableWriter& writer = transaction.NewWriter(Family::kStream);
  writer.Put(NumericKey(0U, 0U), archive::Encode(summary).view());

  const std::vector<Digest> before = ReadStreamSummary(snapshot).partitions;
  Cursor old = snapshot.Open(Family::kStream, /*bulk=*/true);
  for (size_t partition = 0; partition < partitions; ++partition) {
    if (partition < before.size() && before[partition] == summary.partitions[partition]) continue;
    uint64_t pieces = 0;
    rows.ForEachPiece(partition, [&](std::string_view packed) {
      writer.Put(NumericKey(partition + 1, pieces++), packed);
    });
    const std::string prefix = NumericKey(partition + 1);
    for (old.Seek(NumericKey(partition + 1, pieces)); old.valid() && old.key().starts_with(prefix);
         old.Next()) {
      writer.Delete(old.key());
    }
  }
  return before != summary.partitions;
}

void ReadStream(const Snapshot& snapshot, size_t partition,
                const std::function<bool(std::string_view packed)>& visit) {
  const std::string prefix = NumericKey(partition + 1);
  Cursor rows = snapshot.Open(Family::kStream, /*bulk=*/true);
  Buffer padded;
  for (rows.Seek(prefix); rows.valid() && rows.key().starts_with(prefix); rows.Next()) {
    padded.Clear();
    padded.Append(rows.value());
    if (!visit(padded.view())) return;
  }
}

}  // namespace refold
