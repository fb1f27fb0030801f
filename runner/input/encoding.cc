#include <unicode/ucnv.h>
#include <unicode/ucnv_cb.h>

#include <array>

#include "runner/input/stream_filter.h"
#include "storage/base/text.h"

namespace refold {
namespace {

using Converter = icu::LocalUConverterPointer;

// Null if there is no such encoding.
Converter OpenConverter(const std::string& name) {
  UErrorCode status = U_ZERO_ERROR;
  // To ICU, no name means the locale's encoding.
  return Converter(name.empty() ? nullptr : ucnv_open(name.c_str(), &status));
}

// Turns invalid input into a lone surrogate, which has no UTF-8 form either.
void MarkInvalid(const void* /*context*/, UConverterToUnicodeArgs* args, const char* /*bytes*/,
                 int32_t /*length*/, UConverterCallbackReason reason, UErrorCode* status) {
  if (reason > UCNV_IRREGULAR) return;
  constexpr UChar kLoneSurrogate = 0xDC00;
  *status = U_ZERO_ERROR;
  ucnv_cbToUWriteUChars(args, &kLoneSurrogate, 1, 0, status);
}

class DecodingStream final : public StreamFilter {
 public:
  DecodingStream(std::unique_ptr<TextStream> bytes, Converter from)
      : StreamFilter(std::move(bytes)), from_(std::move(from)) {
    UErrorCode status = U_ZERO_ERROR;
    ucnv_setToUCallBack(from_.getAlias(), MarkInvalid, nullptr, nullptr, nullptr, &status);
    ucnv_setSubstChars(to_.getAlias(), "\xFF", 1, &status);
    REFOLD_CHECK(U_SUCCESS(status));
  }

 private:
  bool Convert(std::span<char>& in, std::span<char>& out) override {
    const bool at_end = in.empty();
    const char* source = in.data();
    char* target = out.data();
    UErrorCode status = U_ZERO_ERROR;
    ucnv_convertEx(to_.getAlias(), from_.getAlias(), &target, target + out.size(), &source,
                   source + in.size(), pivot_.data(), &pivot_from_, &pivot_to_,
                   pivot_.data() + pivot_.size(), /*reset=*/0, static_cast<UBool>(at_end), &status);
    in = in.subspan(static_cast<size_t>(source - in.data()));
    out = out.subspan(static_cast<size_t>(target - out.data()));
    if (status == U_BUFFER_OVERFLOW_ERROR) return true;
    if (U_FAILURE(status) != 0) {
      throw Error(std::string("cannot decode it (") + u_errorName(status) +
                  "); check input.encoding");
    }
    return !at_end;
  }

  Converter from_;
  Converter to_ = OpenConverter("utf-8");
  std::array<UChar, 4096> pivot_{};
  UChar* pivot_from_ = pivot_.data();
  UChar* pivot_to_ = pivot_.data();
};

}  // namespace

std::unique_ptr<TextStream> DecodeToUtf8(std::unique_ptr<TextStream> bytes,
                                         const std::string& encoding) {
  if (ucnv_compareNames(encoding.c_str(), "utf-8") == 0) return bytes;
  Converter from = OpenConverter(encoding);
  if (from.isNull() != 0) {
    throw Error("unknown encoding " + Quoted(encoding) + "; correct input.encoding",
                Error::Kind::kUsage);
  }
  return std::make_unique<DecodingStream>(std::move(bytes), std::move(from));
}

bool IsKnownEncoding(const std::string& name) { return OpenConverter(name).isValid() != 0; }

}  // namespace refold
