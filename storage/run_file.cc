#include "storage/run_file.h"

#include <fcntl.h>

#include <algorithm>
#include <deque>

#include "storage/base/archive.h"
#include "storage/page_cursor.h"
#include "storage/shard.h"

namespace refold {
namespace {

constexpr size_t kPlaceBytes = 3 * sizeof(uint64_t);

std::string_view ReadPlace(const File& file, std::string_view place, Buffer& buffer) {
  const uint64_t offset = LoadBigEndian(place.data());
  const uint64_t size = LoadBigEndian(place.data() + sizeof(uint64_t));
  if (std::max(offset, size) > file.Stat().size) ThrowDamaged("a map task's output is cut short");
  buffer.Clear();
  buffer.Truncate(file.ReadAt(offset, buffer.Reserve(size), size));
  if (place != NumericKey(offset, buffer.size(), Hash64(buffer.view()))) {
    ThrowDamaged("a map task's output does not match its checksum");
  }
  return buffer.view();
}

}  // namespace

RunFileWriter::RunFileWriter(const std::filesystem::path& path, size_t shards, size_t page_bytes,
                             size_t memory_bytes)
    : file_(path, O_WRONLY | O_CREAT | O_EXCL),
      size_(shards * kPlaceBytes),
      page_bytes_(page_bytes),
      memory_bytes_(memory_bytes),
      parts_(shards) {}

void RunFileWriter::AddRun(SegmentRow& segment, const std::function<void(PageBuilder&)>& fill) {
  std::deque<PageBuilder> builders;
  for (size_t shard = 0; shard < parts_.size(); ++shard) {
    const auto keep_page = [&, shard](const PageInfo& info, std::string_view page) {
      Buffer& block = parts_[shard].unwritten;
      AppendVarint(block, segment.id);
      archive::Write(block, info);
      AppendSized(block, page);
      segment.shards.Add(shard);
      builders[shard].set_page_bytes(page_bytes_);
      unwritten_bytes_ += page.size();
      if (unwritten_bytes_ >= memory_bytes_) WriteBlocks();
    };
    builders.emplace_back(FirstPageBytes(segment.id, page_bytes_), keep_page);
  }
  PageCursor entries;
  PageBuilder whole(page_bytes_, [&](const PageInfo& /*info*/, std::string_view page) {
    PageBuilder* builder = nullptr;
    for (entries.Open(page); entries.Next(); builder->Add(entries.entry())) {
      if (builder == nullptr || entries.starts_key()) {
        builder = &builders[ShardOfKey(entries.entry().key, parts_.size())];
      }
    }
  });
  fill(whole);
  whole.Finish();
  for (PageBuilder& builder : builders) builder.Finish();
}

std::string RunFileWriter::Append(std::string_view bytes) {
  file_.WriteAt(size_, bytes);
  return NumericKey(std::exchange(size_, size_ + bytes.size()), bytes.size(), Hash64(bytes));
}

void RunFileWriter::WriteBlocks() {
  for (Part& part : parts_) {
    if (!part.unwritten.empty()) part.index.Append(Append(part.unwritten.view()));
    part.unwritten = Buffer();
  }
  unwritten_bytes_ = 0;
}

void RunFileWriter::Close() {
  WriteBlocks();
  std::string slots;
  for (const Part& part : parts_) slots += Append(part.index.view());
  file_.WriteAt(0, slots);
  // A network file system may report a failed write no sooner.
  file_.Sync();
}

void ReadRunFile(const std::filesystem::path& path, size_t shard, const RunPageSink& sink) {
  const File file(path, O_RDONLY);
  std::string slot(kPlaceBytes, '\0');
  file.ReadAt(shard * kPlaceBytes, slot.data(), slot.size());
  Buffer index;
  Buffer block;
  PageInfo info;
  for (ByteReader places(ReadPlace(file, slot, index)); !places.done();) {
    for (ByteReader pages(ReadPlace(file, places.Bytes(kPlaceBytes), block)); !pages.done();) {
      const SegmentId segment = pages.Varint();
      archive::Read(pages, info);
      sink(segment, info, pages.Sized());
    }
  }
}

}  // namespace refold
