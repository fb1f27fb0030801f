#include <fmt/core.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>

#include "runner/input/stream_filter.h"

namespace refold {
namespace {

constexpr int kMaxZstdWindowLog = 27;

[[noreturn]] void ThrowTruncated(std::string_view kind) {
  throw TruncatedArchive(
      fmt::format("the {} archive is cut short; replace it with a whole copy", kind));
}

[[noreturn]] void ThrowCorrupt(std::string_view kind, std::string_view cause) {
  throw Error(
      fmt::format("the {} archive is corrupt ({}); replace it with a good copy", kind, cause));
}

[[noreturn]] void ThrowMisnamed(std::string_view kind, std::string_view suffix) {
  throw Error(fmt::format(
      "it is not a {} archive, or is corrupt; if it is plain text, take the {} off its name", kind,
      suffix));
}

class GzipStream final : public StreamFilter {
 public:
  explicit GzipStream(std::unique_ptr<TextStream> archive) : StreamFilter(std::move(archive)) {
    isal_inflate_init(&state_);
  }

 private:
  enum class Stage : uint8_t { kBetweenMembers, kHeader, kBody };

  bool Convert(std::span<char>& in, std::span<char>& out) override {
    if (stage_ == Stage::kBetweenMembers) return FindMember(in);
    const bool at_end = in.empty();
    state_.next_in = reinterpret_cast<uint8_t*>(in.data());
    state_.avail_in = static_cast<uint32_t>(in.size());
    state_.next_out = reinterpret_cast<uint8_t*>(out.data());
    state_.avail_out = static_cast<uint32_t>(out.size());
    if (stage_ == Stage::kHeader) {
      ReadHeader();
    } else {
      Inflate();
    }
    if (at_end && stage_ != Stage::kBetweenMembers && state_.avail_out == out.size()) {
      ThrowTruncated("gzip");
    }
    in = in.last(state_.avail_in);
    out = out.last(state_.avail_out);
    return true;
  }

  bool FindMember(std::span<char>& in) {
    if (in.empty() && members_ == 0) ThrowTruncated("gzip");
    if (in.empty()) return false;
    // Tapes and some uploaders pad with zeros.
    while (members_ > 0 && !in.empty() && in.front() == 0) in = in.subspan(1);
    if (in.empty()) return true;
    if (in.front() != '\x1f') FailInHeader();
    isal_inflate_reset(&state_);
    isal_gzip_header_init(&header_);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    stage_ = Stage::kHeader;
    return true;
  }

  // isal_inflate could do this, but it forgets the flags of a header that spans two pieces.
  void ReadHeader() {
    const int status = isal_read_gzip_header(&state_, &header_);
    if (status == ISAL_END_INPUT) return;
    if (status != ISAL_DECOMP_OK) FailInHeader();
    stage_ = Stage::kBody;
  }

  void Inflate() {
    const int status = isal_inflate(&state_);
    if (status != ISAL_DECOMP_OK) {
      ThrowCorrupt("gzip", status == ISAL_INCORRECT_CHECKSUM ? "wrong checksum" : "invalid data");
    }
    if (state_.block_state != ISAL_BLOCK_FINISH) return;
    ++members_;
    stage_ = Stage::kBetweenMembers;
  }

  [[noreturn]] void FailInHeader() const {
    if (members_ == 0) ThrowMisnamed("gzip", ".gz");
    ThrowCorrupt("gzip", "other data follows its end");
  }

  inflate_state state_{};
  isal_gzip_header header_{};
  Stage stage_ = Stage::kBetweenMembers;
  uint64_t members_ = 0;
};

class ZstdStream final : public StreamFilter {
 public:
  explicit ZstdStream(std::unique_ptr<TextStream> archive) : StreamFilter(std::move(archive)) {
    if (!context_) throw std::bad_alloc();
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, kMaxZstdWindowLog);
  }

 private:
  bool Convert(std::span<char>& in, std::span<char>& out) override {
    if (in.empty() && after_frame_) return false;
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const size_t status = ZSTD_decompressStream(context_.get(), &to, &from);
    if (ZSTD_isError(status) != 0) Fail(status);
    after_frame_ = status == 0;
    any_frame_ = any_frame_ || after_frame_;
    if (in.empty() && !after_frame_ && to.pos == 0) ThrowTruncated("zstd");
    in = in.subspan(from.pos);
    out = out.subspan(to.pos);
    return true;
  }

  [[noreturn]] void Fail(size_t status) const {
    const ZSTD_ErrorCode code = ZSTD_getErrorCode(status);
    if (code == ZSTD_error_prefix_unknown && !any_frame_) ThrowMisnamed("zstd", ".zst");
    if (code == ZSTD_error_frameParameter_windowTooLarge) {
      throw Error(fmt::format(
          "the zstd archive's window is past the limit of {} MiB; compress it without --long",
          1 << (kMaxZstdWindowLog - 20)));
    }
    ThrowCorrupt("zstd", ZSTD_getErrorName(status));
  }

  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  bool after_frame_ = false;
  bool any_frame_ = false;
};

}  // namespace

std::unique_ptr<TextStream> InflateGzip(std::unique_ptr<TextStream> archive) {
  return std::make_unique<GzipStream>(std::move(archive));
}

std::unique_ptr<TextStream> InflateZstd(std::unique_ptr<TextStream> archive) {
  return std::make_unique<ZstdStream>(std::move(archive));
}

std::string_view WithoutArchiveSuffix(std::string_view name) {
  for (const std::string_view suffix : {".gz", ".zst"}) {
    if (name.ends_with(suffix)) return name.substr(0, name.size() - suffix.size());
  }
  return name;
}

}  // namespace refold
