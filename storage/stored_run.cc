#include "storage/stored_run.h"

#include "storage/base/archive.h"

namespace refold {
namespace {

class OpenRun final : public Run {
 public:
  OpenRun(const Snapshot& snapshot, const StoredRun& run) : snapshot_(snapshot), id_(run.id) {
    Buffer index;
    pages_ = archive::Decode<std::vector<PageInfo>>(ReadRow(run.size.pages, index));
  }

  std::string_view ReadPage(size_t index, Buffer& buffer) const override {
    return ReadRow(index, buffer);
  }

 private:
  std::string_view ReadRow(uint64_t number, Buffer& buffer) const {
    if (!snapshot_.Get(Family::kRuns, NumericKey(id_, number), buffer))
      ThrowDamaged("a run is missing");
    return buffer.view();
  }

  const Snapshot& snapshot_;
  uint64_t id_;
};

}  // namespace

StoredRun StoredRun::Write(TableWriter& writer, uint64_t id, size_t page_bytes,
                           const std::function<void(PageBuilder&)>& fill) {
  std::vector<PageInfo> index;
  const RunSize size =
      BuildRun(id, page_bytes, fill, [&](const PageInfo& info, std::string_view page) {
        writer.Put(NumericKey(id, index.size()), page);
        index.push_back(info);
      });
  writer.Put(NumericKey(id, size.pages), archive::Encode(index).view());
  return {id, size};
}

void StoredRun::Delete(TableWriter& writer) const {
  for (uint64_t row = 0; row <= size.pages; ++row) writer.Delete(NumericKey(id, row));
}

WeightedRun StoredRun::Weighted(const Snapshot& snapshot, int64_t weight) const {
  return {[&snapshot, run = *this] { return std::make_shared<OpenRun>(snapshot, run); }, size,
          weight};
}

}  // namespace refold
