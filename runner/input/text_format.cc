#include <fmt/core.h>

#include "runner/input/record_format.h"
#include "storage/base/text.h"

namespace refold {
namespace {

class TextFormat final : public RecordFormat {
 public:
  TextFormat(const FormatSpec& spec, const FieldList& list)
      : RecordFormat(spec, list),
        stops_((spec.delimiter.empty() ? " \t" : spec.delimiter.substr(0, 1)) + "\n\r"),
        wanted_(fields().begin(), fields().end()) {
    for (const Field& field : wanted_) {
      if (field.number == 0) FailInSpec(field.place, "text fields are numbered from 1");
    }
    std::ranges::sort(wanted_, {}, &Field::number);
  }

 private:
  uint64_t ReadRecords(std::string_view segment, std::string_view /*layout*/) override {
    if (wanted_.empty()) return ForEachLine(segment, [&](std::string_view) { Accept(); });
    ByteScanner stops(segment, stops_);
    const std::string_view delimiter = spec().delimiter;
    return ForEachLine(segment, [&](std::string_view line) {
      auto start = static_cast<size_t>(line.data() - segment.data());
      const size_t line_end = start + line.size();
      size_t count = 0;
      auto next = wanted_.begin();
      while (next != wanted_.end() && start <= line_end) {
        stops.SkipTo(start);
        size_t end = stops.Next();
        while (end < line_end && !segment.substr(end).starts_with(delimiter)) end = stops.Next();
        if ((end > start || !delimiter.empty()) && ++count == next->number) {
          value(next++->id) = TextOrNull(TrimBlanks(segment.substr(start, end - start)));
        }
        start = end + std::max<size_t>(delimiter.size(), 1);
      }
      for (; next != wanted_.end(); ++next) {
        value(next->id) = {};
        if (next->optional) continue;
        return Refuse(fmt::format("it has {}, but the job reads field {}; check input.delimiter",
                                  Counted(count, "field"), next->number),
                      kTooFewFieldsCounter);
      }
      Accept();
    });
  }

  ByteSet stops_;
  std::vector<Field> wanted_;
};

}  // namespace

std::unique_ptr<Format> MakeTextFormat(const FormatSpec& spec, const FieldList& fields) {
  return std::make_unique<TextFormat>(spec, fields);
}

}  // namespace refold
