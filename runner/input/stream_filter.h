#pragma once

#include <memory>
#include <span>
#include <string>

#include "refold/buffer.h"
#include "runner/input/text_stream.h"

namespace refold {

// A stream that is made of another's bytes, which it takes in small pieces.
class StreamFilter : public TextStream {
 public:
  explicit StreamFilter(std::unique_ptr<TextStream> source) : source_(std::move(source)) {}

  size_t Read(char* out, size_t size) final;
  uint64_t Skip(uint64_t size) final;
  uint64_t bytes_read() const final { return source_->bytes_read(); }

 protected:
  // Takes from the front of `in` and fills from the front of `out`, shortening both. `in` is empty
  // only at the end of the source. Returns false if there is no more to come.
  virtual bool Convert(std::span<char>& in, std::span<char>& out) = 0;

 private:
  std::unique_ptr<TextStream> source_;
  Buffer piece_;
  std::span<char> unread_;
  bool more_ = true;
};

std::unique_ptr<TextStream> InflateGzip(std::unique_ptr<TextStream> archive);
std::unique_ptr<TextStream> InflateZstd(std::unique_ptr<TextStream> archive);
// UTF-8 is passed on untouched.
std::unique_ptr<TextStream> DecodeToUtf8(std::unique_ptr<TextStream> bytes,
                                         const std::string& encoding);

}  // namespace refold
