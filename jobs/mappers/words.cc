#include <unicode/ubrk.h>
#include <unicode/ucasemap.h>
#include <unicode/utext.h>

#include <optional>

#include "jobs/batch_mapper.h"
#include "jobs/built_ins.h"
#include "jobs/fields/field.h"
#include "refold/error.h"
#include "storage/base/byte_scanner.h"

namespace refold {
namespace {

constexpr ByteSet kSpaces(" \t\f\r\n");
// The root locale, so that results do not depend on the user's.
constexpr const char* kLocale = "";

void CheckIcu(UErrorCode status) {
  if (U_FAILURE(status) != 0) throw Error(std::string("ICU failed: ") + u_errorName(status));
}

class Lowercaser {
 public:
  Lowercaser() {
    UErrorCode status = U_ZERO_ERROR;
    map_.adoptInstead(ucasemap_open(kLocale, 0, &status));
    CheckIcu(status);
  }

  // Padded, and valid until the next call.
  std::string_view Lower(std::string_view text) {
    const size_t room = text.size() * 2;  // no letter grows by more than half
    lowered_.Clear();
    char* out = lowered_.Reserve(room);
    UErrorCode status = U_ZERO_ERROR;
    const int32_t size =
        ucasemap_utf8ToLower(map_.getAlias(), out, static_cast<int32_t>(room), text.data(),
                             static_cast<int32_t>(text.size()), &status);
    CheckIcu(status);
    return {out, static_cast<size_t>(size)};
  }

 private:
  icu::LocalUCaseMapPointer map_;
  Buffer lowered_;
};

class UnicodeSplitter {
 public:
  UnicodeSplitter() {
    UErrorCode status = U_ZERO_ERROR;
    breaks_.adoptInstead(ubrk_open(UBRK_WORD, kLocale, nullptr, 0, &status));
    text_.adoptInstead(utext_openUTF8(nullptr, "", 0, &status));
    CheckIcu(status);
  }

  template <typename Visit>
  void Split(std::string_view text, const Visit& visit) {
    UErrorCode status = U_ZERO_ERROR;
    UBreakIterator* breaks = breaks_.getAlias();
    utext_openUTF8(text_.getAlias(), text.data(), static_cast<int64_t>(text.size()), &status);
    ubrk_setUText(breaks, text_.getAlias(), &status);
    CheckIcu(status);
    for (int32_t start = 0, end = 0; (end = ubrk_next(breaks)) != UBRK_DONE; start = end) {
      if (ubrk_getRuleStatus(breaks) < UBRK_WORD_NONE_LIMIT) continue;
      visit(text.substr(static_cast<size_t>(start), static_cast<size_t>(end - start)));
    }
  }

 private:
  icu::LocalUBreakIteratorPointer breaks_;
  icu::LocalUTextPointer text_;
};

template <typename Visit>
void SplitAtSpaces(std::string_view text, const Visit& visit) {
  ByteScanner spaces(text, kSpaces);
  for (size_t start = 0; start < text.size();) {
    const size_t end = spaces.Next();
    if (end > start) visit(std::string_view(text.data() + start, end - start));
    start = end + 1;
  }
}

class Words : public BatchMapper {
 public:
  Words(const Options& options, const MapperContext& context) {
    if (options["split"].Choice({"whitespace", "unicode"}) == 1) unicode_.emplace();
    if (options["lowercase"].Flag(false)) lowercaser_.emplace();
    if (options["value"].present()) {
      value_.emplace(options["value"], context.fields);
      FieldInfo& info = traits_.values.emplace_back(value_->Info(context.fields_nullable));
      if (info.name.empty()) info.name = "value";
    }
  }

  MapperTraits Traits() const override { return traits_; }

  void Map(const Record& record, Emitter& out) override {
    Value value;
    if (value_ && !value_->Read(record, out, value)) return;
    Split(lowercaser_ ? lowercaser_->Lower(record.text) : record.text,
          [&](std::string_view word) { out.Emit(word, std::span(&value, value_ ? 1 : 0)); });
  }

  size_t MapBatch(std::span<const Record> records, Emitter& rejections, EmitBatch& out) override {
    out.keys.clear();
    out.keys_encoded = false;
    out.records.clear();
    out.values.clear();
    size_t taken = 0;
    for (; taken < records.size() && out.keys.size() < kWordsPerBatch; ++taken) {
      const Record& record = records[taken];
      Value value;
      if (record.text.size() > kLongLineBytes ||
          (value_ && !value_->Read(record, rejections, value)))
        break;
      Split(lowercaser_ ? out.text.Copy(lowercaser_->Lower(record.text)) : record.text,
            [&](std::string_view word) {
              out.keys.emplace_back(word.data(), word.size());
              out.records.push_back(&record);
            });
      if (value_) out.values.resize(out.keys.size(), {out.text.Copy(value.text), value.kind});
    }
    return taken;
  }

 private:
  static constexpr size_t kWordsPerBatch = 256;
  // Its words would take too much memory in a batch.
  static constexpr size_t kLongLineBytes = size_t{32} << 10;

  template <typename Visit>
  void Split(std::string_view text, const Visit& visit) {
    if (unicode_) {
      unicode_->Split(text, visit);
    } else {
      SplitAtSpaces(text, visit);
    }
  }

  MapperTraits traits_;
  std::optional<UnicodeSplitter> unicode_;
  std::optional<Lowercaser> lowercaser_;
  std::optional<Field> value_;
};

}  // namespace

MapperType WordsType() {
  return {{"words",
           "Each word of a line is a key",
           {{"split", "whitespace, or unicode: ICU's word breaks, for punctuation and Chinese",
             "whitespace"},
            {"lowercase", "Put words in lower case", "false"},
            {"value", "A field to emit with each word, such as $file"}}},
          1,
          kConstruct<Words>};
}

}  // namespace refold
