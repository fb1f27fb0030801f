#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "refold/record.h"
#include "runner/spec/job.h"

namespace refold {

inline constexpr size_t kMaxRecordBytes = size_t{64} << 20;

// The counter of records with too few fields.
inline constexpr std::string_view kTooFewFieldsCounter = "LINESKIP";

// What stands before a file's first record: skipped rows, a title, the header.
struct Preamble {
  size_t bytes = 0;
  uint64_t lines = 0;
  // All that the format learned there and needs to read any segment of the file, such as the
  // delimiter and where the fields are. Equal text under an equal layout gives equal records.
  std::string layout;
  // If set, the file cannot be used, because of the line after the first `lines`.
  std::string problem;
};

class RecordSink {
 public:
  // Their fields are padded too.
  virtual void Accept(std::span<const Record> records) = 0;
  // A record that the format cannot read. `record.fields` is empty.
  virtual void Refuse(const Record& record, std::string_view reason, std::string_view counter) = 0;

 protected:
  ~RecordSink() = default;
};

// Splits text into records, and those into the fields of a FieldList. Each thread has its own.
// All text passed in is padded.
class Format {
 public:
  virtual ~Format() = default;

  // Looks at the start of a file. Nothing if it must see more, which it never asks of the
  // `whole_file`. The answer does not depend on how much more than necessary it is shown.
  virtual std::optional<Preamble> ReadPreamble(std::string_view start, bool whole_file) = 0;

  // The length of the whole records, with their line endings, that `text` starts with. `text`
  // starts at a record. A last CR counts as an ending; the caller keeps a CRLF together.
  virtual size_t WholeRecords(std::string_view text, std::string_view layout) = 0;

  // Reads every record of a segment, of which only the last may lack its ending. Passes over blank
  // ones; refuses those that are invalid UTF-8 or past kMaxRecordBytes. Returns the number of
  // line endings.
  virtual uint64_t Read(std::string_view segment, std::string_view layout, const SourceFile& file,
                        RecordSink& sink) = 0;
};

// Throws a usage Error if the format cannot give one of the fields, or its options are wrong.
std::unique_ptr<Format> MakeFormat(const FormatSpec& spec, const FieldList& fields);

}  // namespace refold
