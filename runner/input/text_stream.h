#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "refold/error.h"
#include "storage/base/file.h"

namespace refold {

// An archive that ends too early, as one does while it is written.
class TruncatedArchive : public Error {
 public:
  using Error::Error;
};

// A file's text: decompressed, in UTF-8 and without a BOM. Bytes that are invalid in the file's
// encoding come out as invalid UTF-8, so that they spoil only their record. Errors give the cause
// and the fix, but not the path.
class TextStream {
 public:
  virtual ~TextStream() = default;

  // Fewer than `size` bytes only at the end.
  virtual size_t Read(char* out, size_t size) = 0;
  // Passes over `size` bytes, without reading them where it can. Fewer only at the end.
  virtual uint64_t Skip(uint64_t size) = 0;
  // How much has been read from the file itself.
  virtual uint64_t bytes_read() const = 0;
};

// Reads the first `size` bytes of `file`, which must outlive the stream. `name` tells an archive.
std::unique_ptr<TextStream> OpenText(const File& file, uint64_t size, std::string_view name,
                                     const std::string& encoding);

// "a.log" for "a.log.gz" or "a.log.zst"; any other name as it is.
std::string_view WithoutArchiveSuffix(std::string_view name);

bool IsKnownEncoding(const std::string& name);

}  // namespace refold
