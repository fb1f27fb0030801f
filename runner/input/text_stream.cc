#include "runner/input/text_stream.h"

#include <algorithm>
#include <array>

#include "runner/input/lines.h"
#include "runner/input/stream_filter.h"

namespace refold {
namespace {

using namespace std::string_view_literals;

struct ByteOrderMark {
  std::string_view bytes;
  const char* encoding;
};

// The mark of UTF-32LE starts with that of UTF-16LE, so it goes first.
constexpr std::array<ByteOrderMark, 5> kMarks = {{{kUtf8Bom, "utf-8"},
                                                  {"\xFF\xFE\0\0"sv, "utf-32le"},
                                                  {"\0\0\xFE\xFF"sv, "utf-32be"},
                                                  {"\xFF\xFE", "utf-16le"},
                                                  {"\xFE\xFF", "utf-16be"}}};

class FileBytes final : public TextStream {
 public:
  FileBytes(const File& file, uint64_t size) : file_(file), size_(size) {}

  size_t Read(char* out, size_t size) override {
    const size_t got = file_.ReadAt(offset_, out, std::min<uint64_t>(size, size_ - offset_));
    offset_ += got;
    bytes_read_ += got;
    return got;
  }
  uint64_t Skip(uint64_t size) override {
    size = std::min(size, size_ - offset_);
    offset_ += size;
    return size;
  }
  uint64_t bytes_read() const override { return bytes_read_; }

 private:
  const File& file_;
  uint64_t size_;
  uint64_t offset_ = 0;
  uint64_t bytes_read_ = 0;
};

// A stream whose first bytes can be looked at before they are read.
class PeekedStream final : public TextStream {
 public:
  explicit PeekedStream(std::unique_ptr<TextStream> source)
      : source_(std::move(source)),
        head_(first_.data(), source_->Read(first_.data(), first_.size())) {}

  std::string_view head() const { return head_; }

  size_t Read(char* out, size_t size) override {
    const size_t copied = head_.copy(out, size);
    head_.remove_prefix(copied);
    return copied + source_->Read(out + copied, size - copied);
  }
  uint64_t Skip(uint64_t size) override {
    const size_t dropped = std::min<uint64_t>(size, head_.size());
    head_.remove_prefix(dropped);
    return dropped + source_->Skip(size - dropped);
  }
  uint64_t bytes_read() const override { return source_->bytes_read(); }

 private:
  std::unique_ptr<TextStream> source_;
  std::array<char, 4> first_{};
  std::string_view head_;
};

}  // namespace

std::unique_ptr<TextStream> OpenText(const File& file, uint64_t size, std::string_view name,
                                     const std::string& encoding) {
  std::unique_ptr<TextStream> bytes = std::make_unique<FileBytes>(file, size);
  if (name.ends_with(".gz")) {
    bytes = InflateGzip(std::move(bytes));
  } else if (name.ends_with(".zst")) {
    bytes = InflateZstd(std::move(bytes));
  }
  auto peeked = std::make_unique<PeekedStream>(std::move(bytes));
  for (const ByteOrderMark& mark : kMarks) {
    if (!peeked->head().starts_with(mark.bytes)) continue;
    peeked->Skip(mark.bytes.size());
    return DecodeToUtf8(std::move(peeked), mark.encoding);
  }
  return DecodeToUtf8(std::move(peeked), encoding);
}

}  // namespace refold
