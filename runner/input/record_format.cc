#include "runner/input/record_format.h"

#include <fmt/core.h>

#include "refold/error.h"
#include "storage/base/text.h"

namespace refold {
namespace {

constexpr size_t kWideTextProbeBytes = 8;
constexpr size_t kRecordsPerBatch = 128;
constexpr size_t kCopiedBytesPerBatch = size_t{64} << 10;

// Latin letters in UTF-16 or UTF-32 are valid UTF-8 too, with NULs between them, so no later check
// would object.
bool LooksLikeWideText(std::string_view start) {
  std::string shape(start.substr(0, kWideTextProbeBytes));
  for (char& c : shape) c = c == 0 ? '0' : 'x';
  for (const std::string_view wide : {"x0x0x0x0", "0x0x0x0x", "x000x000", "000x000x"}) {
    if (shape.size() >= 4 && wide.starts_with(shape)) return true;
  }
  return false;
}

}  // namespace

RecordFormat::RecordFormat(FormatSpec spec, const FieldList& fields)
    : spec_(std::move(spec)),
      width_(fields.fields().size()),
      values_(kRecordsPerBatch * width_),
      records_(kRecordsPerBatch) {
  for (FieldId id = 0; id < width_; ++id) {
    const FieldRef& field = fields.fields()[id];
    if (field.name == FieldRef::kFile) {
      file_field_ = id;
    } else {
      fields_.push_back({field, id});
    }
  }
  for (const std::string& null : spec_.null_values) {
    null_sizes_ |= uint64_t{1} << (null.size() % 64);
  }
  for (size_t i = 0; i < records_.size(); ++i) {
    records_[i].fields = std::span(values_).subspan(i * width_, width_);
  }
  set_decimal_mark(spec_.decimal.value_or('.'));
}

std::optional<Preamble> RecordFormat::ReadPreamble(std::string_view start, bool whole_file) {
  if (start.size() < kWideTextProbeBytes && !whole_file) return {};
  if (!spec_.raw_lines && LooksLikeWideText(start)) {
    return Preamble{.problem =
                        "NUL bytes stand between its letters, as in UTF-16 or UTF-32 without a "
                        "BOM; set input.encoding, such as utf-16le"};
  }
  // A last CR may be half of a CRLF.
  if (!whole_file && start.ends_with('\r')) start.remove_suffix(1);
  ByteScanner endings(start, kLineEndings);
  size_t skipped = 0;
  uint64_t lines = 0;
  for (; lines < spec_.skip_rows.value_or(0); ++lines) {
    endings.SkipTo(skipped);
    const size_t end = endings.Next();
    if (end == start.size() && !whole_file) return {};
    skipped = AfterLineEnding(start, end);
    if (end == start.size()) break;
  }
  std::optional<Preamble> preamble = ReadHeader(start.substr(skipped), whole_file);
  if (preamble) {
    preamble->bytes += skipped;
    preamble->lines += lines;
  }
  return preamble;
}

uint64_t RecordFormat::Read(std::string_view segment, std::string_view layout,
                            const SourceFile& file, RecordSink& sink) {
  sink_ = &sink;
  all_usable_ = segment.size() <= kMaxRecordBytes && (spec_.raw_lines || IsUtf8(segment));
  if (file_field_) {
    file_name_ = Buffer(IsUtf8(file.path) ? file.path : Printable(file.path));
    for (size_t at = *file_field_; at < values_.size(); at += width_) {
      values_[at] = Value::Text(file_name_.view());
    }
  }
  segment_ = segment;
  StartBatch();
  const uint64_t lines = ReadRecords(segment, layout);
  Flush();
  return lines;
}

void RecordFormat::StartBatch() {
  record_ = records_.data();
  values_in_hand_ = values_.data();
  batch_end_ = record_ + records_.size();
  copies_.Clear();
  copied_bytes_ = 0;
}

void RecordFormat::Flush() {
  if (record_ != records_.data()) sink_->Accept({records_.data(), record_});
  StartBatch();
}

std::string_view RecordFormat::Copy(std::string_view text) {
  copied_bytes_ += text.size();
  if (copied_bytes_ > kCopiedBytesPerBatch) batch_end_ = record_ + 1;
  return copies_.Copy(text);
}

void RecordFormat::Refuse(std::string_view reason, std::string_view counter) {
  Record refused = *record_;
  refused.fields = {};
  Flush();
  sink_->Refuse(refused, reason, counter);
}

bool RecordFormat::CheckRecord() {
  if (record_->text.size() > kMaxRecordBytes) {
    Refuse(fmt::format("the record is past the limit of {} MiB; split it into shorter ones",
                       kMaxRecordBytes >> 20));
    return false;
  }
  if (spec_.raw_lines || IsUtf8(record_->text)) return true;
  Refuse(kInvalidEncodingReason);
  return false;
}

bool RecordFormat::IsNull(std::string_view text) const {
  return std::ranges::find(spec_.null_values, text) != spec_.null_values.end();
}

void FailInSpec(const std::string& place, const std::string& message) {
  throw Error(place.empty() ? message : place + ": " + message, Error::Kind::kUsage);
}

}  // namespace refold
