#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runner/input/format.h"

namespace refold {

// Runs a format over text, and writes down what comes out, an entry per record:
//   "3:a|null|#1.5"   its line from 1, then its fields; '#' marks a number
//   "3:text"          if the job reads no fields
//   "3!reason"        a refusal, with " [COUNTER]" if it has one; or the preamble's problem
class FormatReader final : private RecordSink {
 public:
  // A field is a name or a number; a '?' after it makes it optional.
  FormatReader(const FormatSpec& spec, const std::vector<std::string>& fields);

  std::vector<std::string> Read(std::string_view file);
  // What differs if the format sees only `cut` bytes, and the file is split where it then says.
  // Empty if nothing does.
  std::string FaultAtCut(std::string_view file, size_t cut);

  Format& format() { return *format_; }
  char decimal_mark() const { return decimal_mark_; }

 private:
  void Accept(std::span<const Record> records) override {
    for (const Record& record : records) WriteDown(record);
  }
  void WriteDown(const Record& record);
  void Refuse(const Record& record, std::string_view reason, std::string_view counter) override;
  std::optional<Preamble> PreambleOf(std::string_view start, bool whole_file);
  void ReadSegment(std::string_view segment, const Preamble& preamble);

  std::unique_ptr<Format> format_;
  std::vector<std::string> entries_;
  uint64_t lines_before_ = 0;
  char decimal_mark_ = 0;
};

}  // namespace refold
