#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "runner/input/record_format.h"
#include "runner/input/table_layout.h"
#include "storage/base/text.h"

namespace refold {
namespace {

enum Part : uint8_t {
  kIp,
  kUser,
  kTime,
  kMethod,
  kPath,
  kQuery,
  kProtocol,
  kStatus,
  kBytes,
  kReferrer,
  kAgent,
  kParts
};

constexpr std::array<std::string_view, kParts> kPartNames = {
    "ip",       "user",   "time",  "method",   "path", "query",
    "protocol", "status", "bytes", "referrer", "agent"};

constexpr ByteSet kWordStops(" \n\r");
constexpr ByteSet kQuoteStops("\"\\\n\r");

bool IsCount(std::string_view text) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  return text == "-" || (!text.empty() && std::ranges::all_of(text, is_digit));
}

// Takes apart the lines of a segment, which look like this, with or without the last two parts:
//   ip ident user [time] "method path?query protocol" status bytes "referrer" "agent"
class LogLineParser {
 public:
  explicit LogLineParser(std::string_view segment)
      : text_(segment), words_(segment, kWordStops), quotes_(segment, kQuoteStops) {}

  // What was expected and not found; empty if the line is good.
  std::string_view Parse(std::string_view line, bool wants_request) {
    line = TrimBlanks(line);
    at_ = static_cast<size_t>(line.data() - text_.data());
    end_ = at_ + line.size();
    if (!ReadClient()) return "address, identity and user before a [time]";
    if (!ReadTime()) return "a [time] and then a quoted request";
    const std::string_view request = TakeQuoted();
    if (!Take(" ")) return "a status after the quoted request";
    parts_[kStatus] = TakeWord();
    parts_[kBytes] = TakeWord();
    if (!IsCount(parts_[kStatus]) || !IsCount(parts_[kBytes])) return "a status and a size";
    // A line may be cut off within these, and a server may add more after them.
    parts_[kReferrer] = Take("\"") ? TakeQuoted() : std::string_view();
    parts_[kAgent] = Take(" \"") ? TakeQuoted() : std::string_view();
    if (wants_request) SplitRequest(request);
    return {};
  }

  // Without data if the line does not have it.
  std::string_view part(size_t index) const { return parts_[index]; }

 private:
  std::string_view Rest() const { return {text_.data() + at_, end_ - at_}; }

  bool Take(std::string_view expected) {
    if (!Rest().starts_with(expected)) return false;
    at_ += expected.size();
    return true;
  }

  // Takes the text before `stop` and the byte there.
  std::string_view TakeUpTo(size_t stop) {
    const std::string_view taken(text_.data() + at_, std::min(stop, end_) - at_);
    at_ = std::min(stop + 1, end_);
    return taken;
  }

  std::string_view TakeWord() {
    words_.SkipTo(at_);
    return TakeUpTo(words_.Next());
  }

  // Starts after the opening quote. Escapes stay as they were logged.
  std::string_view TakeQuoted() {
    quotes_.SkipTo(at_);
    size_t stop = quotes_.Next();
    for (; stop < end_ && text_[stop] == '\\'; stop = quotes_.Next()) quotes_.SkipTo(stop + 2);
    return TakeUpTo(stop);
  }

  bool ReadClient() {
    parts_[kIp] = TakeWord();
    const std::string_view identity = TakeWord();
    parts_[kUser] = TakeWord();
    // A user's name may hold spaces. So that a virtual host or a list of proxies at the start of
    // the line is not taken for that, the identity must then be the usual dash.
    while (!Take("[")) {
      if (identity != "-" || at_ == end_) return false;
      const std::string_view more = TakeWord();
      parts_[kUser] = {parts_[kUser].data(), more.data() + more.size()};
    }
    return true;
  }

  bool ReadTime() {
    const size_t size = Rest().find(']');
    if (size == std::string_view::npos) return false;
    parts_[kTime] = TakeUpTo(at_ + size);
    return Take(" \"");
  }

  // What scanners and timeouts leave, such as "-" or raw bytes, has none of the parts.
  void SplitRequest(std::string_view request) {
    parts_[kMethod] = parts_[kPath] = parts_[kQuery] = parts_[kProtocol] = {};
    const auto in_method = [](char c) {
      return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '-' || c == '_';
    };
    const std::string_view method(request.begin(), std::ranges::find_if_not(request, in_method));
    request.remove_prefix(method.size());
    if (method.empty() || !request.starts_with(' ')) return;
    parts_[kMethod] = method;
    if (const size_t last = request.rfind(' '); request.substr(last).starts_with(" HTTP/")) {
      parts_[kProtocol] = request.substr(last + 1);
      request = request.substr(0, last);
    }
    request = TrimBlanks(request);
    const size_t question_mark = request.find('?');
    parts_[kPath] = request.substr(0, question_mark);
    if (question_mark != request.npos) parts_[kQuery] = request.substr(question_mark + 1);
  }

  std::string_view text_;
  ByteScanner words_;
  ByteScanner quotes_;
  size_t at_ = 0;
  size_t end_ = 0;
  std::array<std::string_view, kParts> parts_;
};

class AccessLogFormat final : public RecordFormat {
 public:
  AccessLogFormat(const FormatSpec& spec, const FieldList& list) : RecordFormat(spec, list) {
    for (const Field& field : fields()) {
      const size_t part = PartOf(field);
      wanted_.emplace_back(field.id, part);
      wants_request_ = wants_request_ || (part >= kMethod && part <= kProtocol);
    }
  }

 private:
  static size_t PartOf(const Field& field) {
    const auto* named = std::ranges::find(kPartNames, NameForComparison(field.name));
    const size_t part =
        field.number != 0 ? field.number - 1 : static_cast<size_t>(named - kPartNames.begin());
    if (part < kParts) return part;
    std::string message = "access_log has no field ";
    message += field.number != 0 ? std::to_string(field.number) : Quoted(field.name);
    message += "; it has";
    for (const std::string_view name : kPartNames) (message += ' ') += name;
    FailInSpec(field.place, message);
  }

  uint64_t ReadRecords(std::string_view segment, std::string_view /*layout*/) override {
    LogLineParser parser(segment);
    return ForEachLine(segment, [&](std::string_view line) {
      const std::string_view expected = parser.Parse(line, wants_request_);
      if (!expected.empty()) {
        return Refuse(fmt::format(
            "it is not in the common or combined log format: expected {}; for another layout, use "
            "input.format: regex",
            expected));
      }
      for (const auto& [id, part] : wanted_) {
        const std::string_view text = parser.part(part);
        value(id) = text.data() == nullptr || text == "-" ? Value{} : TextOrNull(text);
      }
      Accept();
    });
  }

  std::vector<std::pair<FieldId, size_t>> wanted_;
  bool wants_request_ = false;
};

}  // namespace

std::unique_ptr<Format> MakeAccessLogFormat(const FormatSpec& spec, const FieldList& fields) {
  return std::make_unique<AccessLogFormat>(spec, fields);
}

}  // namespace refold
