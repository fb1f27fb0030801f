#include "runner/input/upstream_rows.h"

#include "jobs/names.h"
#include "runner/input/record_format.h"

namespace refold {
namespace {

constexpr std::string_view kEscaped = "\\\t\n\r";
constexpr std::string_view kEscapes = "\\tnr";

class UpstreamFormat final : public RecordFormat {
 public:
  UpstreamFormat(const FormatSpec& spec, const FieldList& wanted) : RecordFormat(spec, wanted) {
    for (const Field& field : fields()) {
      columns_.push_back(FindColumn(spec.upstream_columns, field));
    }
  }

 private:
  uint64_t ReadRecords(std::string_view segment, std::string_view /*layout*/) override {
    return ForEachLine(segment, [&](std::string_view line) {
      Split(line);
      for (size_t i = 0; i < columns_.size(); ++i) {
        const Value cell = columns_[i] < cells_.size() ? cells_[columns_[i]] : Value();
        value(fields()[i].id) = {Lasting(cell.text), cell.kind};
      }
      set_text(Lasting(text_.view()));
      Accept();
    });
  }

  void Split(std::string_view line) {
    cells_.clear();
    text_.Clear();
    char* out = text_.Reserve(line.size());
    for (size_t at = 0; at < line.size(); ++at) {
      if (at > 0) *out++ = '\t';
      const auto kind = static_cast<Value::Kind>(line[at++] - '0');
      const char* const start = out;
      for (; at < line.size() && line[at] != '\t'; ++at) {
        *out++ = line[at] == '\\' ? kEscaped.at(kEscapes.find(line[++at])) : line[at];
      }
      cells_.push_back({{start, out}, kind});
    }
    text_.SetEnd(out);
  }

  std::vector<size_t> columns_;  // of each field
  std::vector<Value> cells_;
  Buffer text_;
};

}  // namespace

void AppendUpstreamRow(Buffer& out, std::span<const Value> cells) {
  for (const Value& cell : cells) {
    char* at = out.Reserve(2 * cell.text.size() + 2);
    *at++ = static_cast<char>('0' + static_cast<int>(cell.kind));
    for (const char c : cell.text) {
      const size_t escape = c == '\\' || c <= '\r' ? kEscaped.find(c) : std::string_view::npos;
      if (escape != std::string_view::npos) *at++ = '\\';
      *at++ = escape != std::string_view::npos ? kEscapes[escape] : c;
    }
    *at++ = &cell == &cells.back() ? '\n' : '\t';
    out.SetEnd(at);
  }
}

std::unique_ptr<Format> MakeUpstreamFormat(const FormatSpec& spec, const FieldList& fields) {
  return std::make_unique<UpstreamFormat>(spec, fields);
}

}  // namespace refold
