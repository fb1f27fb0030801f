// Fuzz targets for the formats and for TextStream.
#include <sys/mman.h>

#include "refold/rows.h"
#include "runner/input/text_stream.h"
#include "tests/fuzz/targets.h"
#include "tests/support/format_reader.h"

namespace refold {
namespace {

using Type = FormatSpec::Type;

// Cutting the file must not change its records.
Check FormatCheck(const FormatSpec& spec, const std::vector<std::string>& fields) {
  return
      [reader = std::make_shared<FormatReader>(spec, fields)](std::string_view file, size_t cut) {
        const std::string fault = reader->FaultAtCut(file, cut * file.size() / 255);
        if (!fault.empty()) InvariantFailed(fault.c_str(), __FILE__, __LINE__);
      };
}

// Nothing if the file is refused.
std::optional<std::string> TextOf(const File& file, const char* name, const char* encoding,
                                  size_t step) try {
  constexpr size_t kEnough = 1 << 16;
  const auto stream = OpenText(file, file.Stat().size, name, encoding);
  std::string text;
  std::string piece(step, 0);
  for (size_t got = step; got == step && text.size() < kEnough; text.append(piece, 0, got)) {
    got = stream->Read(piece.data(), step);
  }
  return text.size() < kEnough ? std::optional(text) : std::nullopt;
} catch (const Error&) {
  return {};
}

// The size of the reads must not change the text.
Check StreamCheck(const char* name, const char* encoding) {
  return [=](std::string_view bytes, size_t step) {
    const File file(memfd_create(name, 0), name);
    file.Write(bytes);
    REFOLD_CHECK(TextOf(file, name, encoding, step + 1) == TextOf(file, name, encoding, 4096));
  };
}

// A job reads the very cells that the job before it wrote, and cuts them only after a row.
void CheckUpstreamRow(std::string_view bytes, size_t cut) {
  static FormatReader reader(
      {.type = Type::kUpstream, .null_values = {}, .upstream_columns = {"a", "b"}}, {"a", "b"});
  const std::string a(bytes.substr(0, cut));
  const std::string b(bytes.substr(a.size()));
  Buffer row;
  AppendToken(row, Token::kText, a);
  AppendToken(row, Token::kText, b.substr(0, b.size() / 2));
  AppendToken(row, Token::kMoreText, b.substr(b.size() / 2));
  AppendToken(row, Token::kEndRow, {});
  REFOLD_CHECK(reader.format().WholeRecords(row.view(), "") == row.size());
  REFOLD_CHECK(reader.format().WholeRecords(row.view().substr(0, cut % row.size()), "") == 0);
  const std::vector<std::string> records = reader.Read(row.view());
  REFOLD_CHECK(records.size() == 1);
  REFOLD_CHECK(records[0] == "1:" + a + '|' + b || records[0].find("UTF-8") != std::string::npos);
}

std::vector<Check> TableChecks(Type type) {
  return {FormatCheck({.type = type}, {"1", "3?"}),
          FormatCheck({.type = type, .header = true}, {"a", "b", "$file"}),
          FormatCheck({.type = type, .header = true, .skip_rows = 1}, {"2"}),
          FormatCheck({.type = type, .delimiter = " ", .pad_short_rows = true}, {"2"}),
          FormatCheck({.type = type, .delimiter = "||"}, {"2"})};
}

}  // namespace

ChecksByTarget Targets() {
  return {
      {"text", TableChecks(Type::kText)},
      {"csv", TableChecks(Type::kCsv)},
      {"tsv", TableChecks(Type::kTsv)},
      {"jsonl",
       {FormatCheck({.type = Type::kJsonl}, {"a[0].b", "a", "b"}),
        FormatCheck({.type = Type::kJsonl}, {"2"}),
        FormatCheck({.type = Type::kJsonl, .each = "a"}, {"b", ".", "$.b"})}},
      {"regex",
       {FormatCheck({.type = Type::kRegex, .pattern = R"((?P<a>\w+)(,.*)?)"}, {"a", "2"})}},
      {"access_log", {FormatCheck({.type = Type::kAccessLog}, {"user", "path", "query", "agent"})}},
      {"upstream", {CheckUpstreamRow}},
      {"stream",
       {StreamCheck("a", "utf-8"), StreamCheck("a", "gbk"), StreamCheck("a", "utf-16le"),
        StreamCheck("a.gz", "utf-8"), StreamCheck("a.zst", "latin1")}}};
}

}  // namespace refold
