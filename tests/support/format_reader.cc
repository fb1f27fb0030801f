#include "tests/support/format_reader.h"

#include <algorithm>
#include <tuple>

namespace refold {
namespace {

// With padding that would change the result if it were taken for text.
Buffer Padded(std::string_view text) {
  Buffer buffer(text);
  while (buffer.size() < text.size() + kPadding) buffer.Append("\"\n,}]\r ");
  buffer.Truncate(text.size());
  return buffer;
}

bool SplitsCrLf(std::string_view text, size_t at) {
  return at > 0 && text.substr(at - 1).starts_with("\r\n");
}

}  // namespace

FormatReader::FormatReader(const FormatSpec& spec, const std::vector<std::string>& fields) {
  FieldList list;
  for (std::string name : fields) {
    FieldRef field{.optional = name.ends_with('?'), .place = "job.yaml:1:1"};
    if (field.optional) name.pop_back();
    if (name.find_first_not_of("0123456789") == std::string::npos) {
      field.number = std::stoul(name);
    } else {
      field.name = name;
    }
    list.Bind(field);
  }
  format_ = MakeFormat(spec, list);
}

std::vector<std::string> FormatReader::Read(std::string_view file) {
  const Preamble preamble = PreambleOf(file, true).value_or(Preamble{.problem = "no answer"});
  if (!preamble.problem.empty()) {
    return {std::to_string(preamble.lines + 1) + '!' + preamble.problem};
  }
  entries_.clear();
  lines_before_ = preamble.lines;
  ReadSegment(file.substr(preamble.bytes), preamble);
  return entries_;
}

std::string FormatReader::FaultAtCut(std::string_view file, size_t cut) {
  const Preamble preamble = PreambleOf(file, true).value_or(Preamble{.problem = "no answer"});
  const auto parts = [](const Preamble& p) {
    return std::tie(p.bytes, p.lines, p.layout, p.problem);
  };
  const std::optional<Preamble> early = PreambleOf(file.substr(0, cut), false);
  if (early && parts(*early) != parts(preamble)) return "the preamble differs";
  if (!preamble.problem.empty() || cut < preamble.bytes) return {};

  const std::vector<std::string> whole = Read(file);
  const uint64_t lines = lines_before_;
  const std::string_view body = file.substr(preamble.bytes);
  const std::string_view seen = body.substr(0, cut - preamble.bytes);
  size_t split = format_->WholeRecords(Padded(seen).view(), preamble.layout);
  if (format_->WholeRecords(Padded(seen.substr(split)).view(), preamble.layout) != 0) {
    return "a whole record is left over";
  }
  if (SplitsCrLf(body, split)) ++split;
  entries_.clear();
  lines_before_ = preamble.lines;
  ReadSegment(body.substr(0, split), preamble);
  ReadSegment(body.substr(split), preamble);
  if (entries_ != whole) return "the records differ";
  if (lines_before_ != lines) return "the line counts differ";

  // All that Read finds in the rest of what was seen must be one record, or its elements.
  entries_.clear();
  ReadSegment(seen.substr(std::min(split, seen.size())), preamble);
  const bool one_line = std::ranges::all_of(entries_, [&](const std::string& entry) {
    return std::stoull(entry) == std::stoull(entries_.front());
  });
  return one_line ? "" : "Read ends a record where WholeRecords does not";
}

void FormatReader::WriteDown(const Record& record) {
  decimal_mark_ = record.decimal_mark;
  std::string entry = std::to_string(lines_before_ + record.line + 1) + ':';
  if (record.fields.empty()) entry += record.text;
  for (const Value& value : record.fields) {
    if (&value != record.fields.data()) entry += '|';
    if (value.is_number()) entry += '#';
    entry += value.is_null() ? "null" : value.text;
  }
  entries_.push_back(std::move(entry));
}

void FormatReader::Refuse(const Record& record, std::string_view reason, std::string_view counter) {
  std::string entry = std::to_string(lines_before_ + record.line + 1) + '!' + std::string(reason);
  if (!counter.empty()) entry += " [" + std::string(counter) + ']';
  entries_.push_back(std::move(entry));
}

std::optional<Preamble> FormatReader::PreambleOf(std::string_view start, bool whole_file) {
  return format_->ReadPreamble(Padded(start).view(), whole_file);
}

void FormatReader::ReadSegment(std::string_view segment, const Preamble& preamble) {
  lines_before_ +=
      format_->Read(Padded(segment).view(), preamble.layout, {"sub/in.txt", "/sub/in.txt"}, *this);
}

}  // namespace refold
