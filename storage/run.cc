#include "storage/run.h"

#include <atomic>

#include "refold/decimal.h"

namespace refold {
namespace {

class ScratchRun final : public Run {
 public:
  explicit ScratchRun(const Scratch& scratch) : bytes_(scratch) {}

  void Add(const PageInfo& info, std::string_view page) {
    pages_.push_back(info);
    pieces_.push_back(bytes_.Append(page));
  }

  std::string_view ReadPage(size_t index, Buffer& buffer) const override {
    return bytes_.Read(pieces_[index], buffer);
  }

 private:
  SpillBuffer bytes_;
  std::vector<SpillBuffer::Piece> pieces_;
};

}  // namespace

size_t Run::PageAt(std::string_view bound) const {
  const auto page = std::ranges::partition_point(
      pages_, [&](const PageInfo& info) { return info.bound <= bound; });
  return static_cast<size_t>(page - pages_.begin());
}

uint64_t BytesOf(const std::vector<WeightedRun>& runs) {
  uint64_t bytes = 0;
  for (const WeightedRun& run : runs) bytes += run.size.bytes;
  return bytes;
}

size_t FirstPageBytes(uint64_t number, size_t page_bytes) {
  constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  return page_bytes - static_cast<size_t>(Uint128{number * kGoldenRatio} * page_bytes >> 64);
}

RunSize BuildRun(uint64_t number, size_t page_bytes, const std::function<void(PageBuilder&)>& fill,
                 const PageBuilder::Sink& sink) {
  RunSize size;
  PageBuilder builder(FirstPageBytes(number, page_bytes),
                      [&](const PageInfo& info, std::string_view page) {
                        sink(info, page);
                        size.Add(info, page);
                        builder.set_page_bytes(page_bytes);
                      });
  fill(builder);
  builder.Finish();
  return size;
}

WeightedRun BuildScratchRun(const Scratch& scratch, size_t page_bytes,
                            const std::function<void(PageBuilder&)>& fill) {
  static std::atomic<uint64_t> runs_built = 0;
  auto run = std::make_shared<ScratchRun>(scratch);
  const RunSize size =
      BuildRun(runs_built++, page_bytes, fill,
               [&](const PageInfo& info, std::string_view page) { run->Add(info, page); });
  return {[run] { return run; }, size};
}

}  // namespace refold
