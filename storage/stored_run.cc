#include "storage/stored_run.h"

#include <algorithm>

#include "storage/base/archive.h"

namespace refold {
namespace {

class OpenRun final : public Run {
 public:
  OpenRun(const Snapshot& snapshot, const StoredRun& run) : snapshot_(snapshot), id_(run.id) {
    if (run.size.pages == 1) {
      // Its list could say nothing else, and for small runs it would be half of all reads.
      pages_.push_back(
          {.bound = std::string(kEndBound), .decoded_bytes = run.size.largest_decoded});
      return;
    }
    Buffer index;
    pages_ = archive::Decode<std::vector<PageInfo>>(ReadRow(run.size.pages, index));
  }

  std::string_view ReadPage(size_t index, Buffer& buffer) const override {
    return ReadRow(index, buffer);
  }

 private:
  std::string_view ReadRow(uint64_t number, Buffer& buffer) const {
    if (!snapshot_.Get(Family::kRuns, NumericKey(id_, number), buffer)) {
      ThrowDamaged("a run is missing");
    }
    return buffer.view();
  }

  const Snapshot& snapshot_;
  uint64_t id_;
};

}  // namespace

void StoredRun::Builder::Add(const PageInfo& info, std::string_view page) {
  writer_.Put(NumericKey(id_, size_.pages), page);
  size_.Add(info, page);
  index_.push_back(info);
}

StoredRun StoredRun::Builder::Finish() {
  writer_.Put(NumericKey(id_, size_.pages), archive::Encode(index_).view());
  return {id_, size_};
}

StoredRun StoredRun::Write(TableWriter& writer, uint64_t id, size_t page_bytes,
                           const std::function<void(PageBuilder&)>& fill) {
  Builder run(writer, id);
  BuildRun(id, page_bytes, fill,
           [&](const PageInfo& info, std::string_view page) { run.Add(info, page); });
  return run.Finish();
}

uint64_t StoredRun::stored_bytes() const {
  // About what RocksDB and the page list add to a small run.
  constexpr uint64_t kOverheadBytes = 64;
  return size.bytes + kOverheadBytes;
}

uint64_t DeleteRuns(std::vector<StoredRun> runs, Transaction& transaction) {
  TableWriter& writer = transaction.NewWriter(Family::kRuns);
  std::ranges::sort(runs, {}, &StoredRun::id);
  uint64_t bytes = 0;
  for (const StoredRun& run : runs) {
    for (uint64_t row = 0; row <= run.size.pages; ++row) writer.Delete(NumericKey(run.id, row));
    bytes += run.stored_bytes();
  }
  return bytes;
}

WeightedRun StoredRun::Weighted(const Snapshot& snapshot, int64_t weight) const {
  return {[&snapshot, run = *this] { return std::make_shared<OpenRun>(snapshot, run); }, size,
          weight};
}

}  // namespace refold
