#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "runner/input/format.h"
#include "runner/input/lines.h"
#include "storage/base/arena.h"
#include "storage/base/bytes.h"

namespace refold {

inline constexpr std::string_view kInvalidEncodingReason =
    "it has bytes that are invalid in the input's encoding (UTF-8 by default); set input.encoding "
    "to the file's, such as windows-1252, gbk or utf-16le";

// What all formats share: skipped rows, the checks on a record, nulls, `$file` and the line loop.
class RecordFormat : public Format {
 public:
  std::optional<Preamble> ReadPreamble(std::string_view start, bool whole_file) override;
  size_t WholeRecords(std::string_view text, std::string_view /*layout*/) override {
    return WholeLines(text);
  }
  uint64_t Read(std::string_view segment, std::string_view layout, const SourceFile& file,
                RecordSink& sink) final;

 protected:
  // A field that comes from the record, as all but `$file` do.
  struct Field : FieldRef {
    FieldId id = 0;
  };

  RecordFormat(FormatSpec spec, const FieldList& fields);

  // Like ReadPreamble, for the text after the skipped rows.
  virtual std::optional<Preamble> ReadHeader(std::string_view /*start*/, bool /*whole_file*/) {
    return Preamble{};
  }
  // For each record, calls Begin, sets the values, and calls Accept or Refuse.
  virtual uint64_t ReadRecords(std::string_view segment, std::string_view layout) = 0;

  // False if the record has been refused for its size or its encoding.
  bool Begin(std::string_view text, uint64_t line) {
    record_->text = text;
    record_->line = line;
    return all_usable_ || CheckRecord();
  }
  // Records reach the sink in batches, so their text must be Lasting.
  void Accept() {
    values_in_hand_ += width_;
    if (++record_ == batch_end_) Flush();
  }
  void Refuse(std::string_view reason, std::string_view counter = {});

  // Calls Begin, then `read(line)`, for each line that is not blank. Returns the number of endings.
  template <typename ReadLine>
  uint64_t ForEachLine(std::string_view segment, ReadLine read) {
    ByteScanner endings(segment, kLineEndings);
    uint64_t lines = 0;
    for (size_t start = 0; start < segment.size(); ++lines) {
      size_t end = endings.Next();
      const std::string_view line(segment.data() + start, end - start);
      if ((!IsBlankLine(line) || spec_.raw_lines) && Begin(line, lines)) read(line);
      if (end == segment.size()) break;
      if (IsCrLf(segment, end)) end = endings.Next();
      start = end + 1;
    }
    return lines;
  }

  // Null if it is one of `null_values`.
  Value TextOrNull(std::string_view text) const {
    const bool may_be_null = (null_sizes_ >> (text.size() % 64) & 1) != 0;
    return may_be_null && IsNull(text) ? Value{} : Value::Text(text);
  }

  // `text`, or a copy that lasts until the sink has had the record in hand.
  std::string_view Lasting(std::string_view text) {
    return StartsWithin(text, segment_) ? text : Copy(text);
  }

  Value& value(FieldId id) { return values_in_hand_[id]; }
  Value* values() { return values_in_hand_; }
  uint64_t line() const { return record_->line; }
  void set_text(std::string_view text) { record_->text = text; }
  void set_decimal_mark(char mark) {
    for (Record& record : records_) record.decimal_mark = mark;
  }
  const FormatSpec& spec() const { return spec_; }
  std::span<const Field> fields() const { return fields_; }

 private:
  bool CheckRecord();
  std::string_view Copy(std::string_view text);
  void StartBatch();
  void Flush();
  bool IsNull(std::string_view text) const;

  FormatSpec spec_;
  std::vector<Field> fields_;
  std::optional<FieldId> file_field_;
  uint64_t null_sizes_ = 0;  // a bit for the size of each null value, modulo 64
  Buffer file_name_;
  std::string_view segment_;

  // The batch, and the record in hand within it.
  size_t width_;
  std::vector<Value> values_;
  std::vector<Record> records_;
  Arena copies_;
  size_t copied_bytes_ = 0;
  Record* record_ = nullptr;
  Value* values_in_hand_ = nullptr;
  const Record* batch_end_ = nullptr;
  RecordSink* sink_ = nullptr;
  bool all_usable_ = true;
};

// Throws the usage Error for something wrong at `place` in the spec.
[[noreturn]] void FailInSpec(const std::string& place, const std::string& message);

bool IsUtf8(std::string_view text);

std::unique_ptr<Format> MakeTableFormat(const FormatSpec& spec, const FieldList& fields);
std::unique_ptr<Format> MakeJsonlFormat(const FormatSpec& spec, const FieldList& fields);
std::unique_ptr<Format> MakeRegexFormat(const FormatSpec& spec, const FieldList& fields);
std::unique_ptr<Format> MakeAccessLogFormat(const FormatSpec& spec, const FieldList& fields);

}  // namespace refold
