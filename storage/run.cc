#include "storage/run.h"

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

WeightedRun BuildScratchRun(const Scratch& scratch, size_t page_bytes,
                            const std::function<void(PageBuilder&)>& fill) {
  auto run = std::make_shared<ScratchRun>(scratch);
  RunSize size;
  PageBuilder builder(page_bytes, [&](const PageInfo& info, std::string_view page) {
    run->Add(info, page);
    size.Add(info, page);
  });
  fill(builder);
  builder.Finish();
  return {[run] { return run; }, size};
}

}  // namespace refold
