#include "tests/support/archives.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <memory>

#include "refold/error.h"

namespace refold {

std::string Gzip(std::string_view bytes) {
  std::string in(bytes);
  std::string out(2 * bytes.size() + 1024, '\0');
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->gzip_flag = IGZIP_GZIP;
  stream->end_of_stream = 1;
  stream->next_in = reinterpret_cast<uint8_t*>(in.data());
  stream->avail_in = static_cast<uint32_t>(in.size());
  stream->next_out = reinterpret_cast<uint8_t*>(out.data());
  stream->avail_out = static_cast<uint32_t>(out.size());
  REFOLD_CHECK(isal_deflate_stateless(stream.get()) == COMP_OK);
  out.resize(stream->total_out);
  return out;
}

std::string Zstd(std::string_view bytes) {
  std::string out(ZSTD_compressBound(bytes.size()), '\0');
  out.resize(ZSTD_compress(out.data(), out.size(), bytes.data(), bytes.size(), 1));
  return out;
}

}  // namespace refold
