#include <fmt/core.h>
#include <simdjson.h>

#include "runner/input/json_path.h"
#include "runner/input/record_format.h"
#include "storage/base/text.h"

namespace refold {
namespace {

namespace json = simdjson::ondemand;
using simdjson::error_code;

static_assert(kPadding >= simdjson::SIMDJSON_PADDING);

// From the start of a value to the start of the next token, without the blanks between them.
std::string_view RawValue(const char* start, const char* next) { return TrimBlanks({start, next}); }

// What a path led to. An object or an array is its own JSON text.
struct Found {
  Value value;
  bool exists = false;
  bool is_array = false;
};

// Finds the values of a PathTree. The on-demand parser keeps the text of numbers, but checks only
// what it is asked for, so the walk visits every value.
class JsonWalker {
 public:
  // Values go to `slots`. Strings among them last until the next Open.
  explicit JsonWalker(std::vector<Found>& slots) : slots_(slots) {}

  // `text` is padded, and is an object or an array.
  error_code Open(std::string_view text, bool has_escapes, json::value& root) {
    text_ = text;
    has_escapes_ = has_escapes;
    // More than the parser needs, so that unescaped strings are padded too.
    if (parser_.capacity() < text.size() + kPadding) {
      SIMDJSON_TRY(parser_.allocate(text.size() + text.size() / 4 + kPadding));
    }
    SIMDJSON_TRY(parser_.iterate(text.data(), text.size(), text.size() + kPadding).get(document_));
    if (text.back() != (text.front() == '{' ? '}' : ']'))
      return simdjson::INCOMPLETE_ARRAY_OR_OBJECT;
    return document_.get_value().get(root);
  }

  // `paths` may be null.
  [[gnu::always_inline]] error_code Visit(json::value& value, const PathTree* paths, size_t depth) {
    const std::string_view token = value.raw_json_token();
    const bool wanted = paths != nullptr && !paths->slots().empty();
    const char first = token.empty() ? ' ' : token.front();
    // Most values are strings that nobody asked for.
    if (!wanted && first == '"') return value.get_raw_json_string().error();
    Value found;
    if (first == '{' || first == '[') {
      if (depth >= kMaxJsonDepth) return simdjson::DEPTH_ERROR;
      SIMDJSON_TRY(first == '{' ? VisitObject(value, paths, depth + 1)
                                : VisitArray(value, paths, depth + 1));
      if (wanted) found = Value::Text(RawValue(token.data(), Position()));
    } else {
      SIMDJSON_TRY(ReadScalar(value, token, wanted, found));
    }
    if (!wanted) return simdjson::SUCCESS;
    for (const size_t slot : paths->slots()) {
      slots_[slot] = {{{found.text.data(), found.text.size()}, found.kind}, true, first == '['};
    }
    return simdjson::SUCCESS;
  }

  // Of the next token.
  const char* Position() {
    const char* next = nullptr;
    return document_.current_location().get(next) == simdjson::SUCCESS ? next : text_.end();
  }

  bool AtEnd() { return document_.current_location().error() == simdjson::OUT_OF_BOUNDS; }

 private:
  [[gnu::noinline]] error_code VisitObject(json::value& value, const PathTree* paths,
                                           size_t depth) {
    json::object object;
    SIMDJSON_TRY(value.get_object().get(object));
    for (auto member : object) {
      SIMDJSON_TRY(member.error());
      json::field& field = member.value_unsafe();
      const PathTree* below = nullptr;
      if (paths != nullptr && paths->has_members()) {
        // The key ends at the last quote before the colon and the value.
        std::string_view key(field.key().raw(), field.value().raw_json_token().data());
        key = key.substr(0, key.rfind('"'));
        if (has_escapes_ && key.find('\\') != key.npos)
          SIMDJSON_TRY(field.unescaped_key().get(key));
        below = paths->Member(key);
      }
      if (below != nullptr) {
        // Of two equal keys the last wins, with all that is in it.
        for (const size_t slot : below->slots_below()) slots_[slot] = {};
      }
      SIMDJSON_TRY(Visit(field.value(), below, depth));
    }
    return simdjson::SUCCESS;
  }

  [[gnu::noinline]] error_code VisitArray(json::value& value, const PathTree* paths, size_t depth) {
    json::array array;
    SIMDJSON_TRY(value.get_array().get(array));
    size_t index = 0;
    for (auto element : array) {
      SIMDJSON_TRY(element.error());
      const PathTree* below = paths != nullptr ? paths->Element(index++) : nullptr;
      SIMDJSON_TRY(Visit(element.value_unsafe(), below, depth));
    }
    return simdjson::SUCCESS;
  }

  [[gnu::always_inline]] error_code ReadScalar(json::value& value, std::string_view token,
                                               bool wanted, Value& found) {
    const std::string_view text = RawValue(token.data(), token.end());
    if (token.starts_with('"')) {
      found = Value::Text(text.substr(1, text.size() - 2));
      if (wanted && has_escapes_) return value.get_string().get(found.text);
      return value.get_raw_json_string().error();
    }
    if (text == "null") return value.is_null().error();
    if (text == "true" || text == "false") {
      found = Value::Text(text);
      return value.get_bool().error();
    }
    found = Value::Number(text);
    return value.get_double().error() == simdjson::SUCCESS ? simdjson::SUCCESS
                                                           : simdjson::NUMBER_ERROR;
  }

  std::vector<Found>& slots_;
  json::parser parser_;
  json::document document_;
  std::string_view text_;
  bool has_escapes_ = false;
};

std::string WhyNotJson(error_code error) {
  switch (error) {
    case simdjson::DEPTH_ERROR:
      return fmt::format("its JSON is nested past the limit of {} levels; flatten it",
                         kMaxJsonDepth);
    case simdjson::NUMBER_ERROR:
      return "it is not valid JSON: a value is missing, malformed, above 1e308, or text without "
             "double quotes";
    case simdjson::STRING_ERROR:
      return "it is not valid JSON: a string has a wrong escape, or half a surrogate pair";
    case simdjson::UNESCAPED_CHARS:
      return R"(it is not valid JSON: a string has a control character; write a tab as \t)";
    default:
      return "it is not one whole JSON object or array; input.format: jsonl takes one per line, as "
             "`jq -c` writes them";
  }
}

class JsonlFormat final : public RecordFormat {
 public:
  JsonlFormat(const FormatSpec& spec, const FieldList& list)
      : RecordFormat(spec, list), found_(fields().size() + 1) {
    for (size_t slot = 0; slot < fields().size(); ++slot) {
      const Field& field = fields()[slot];
      const JsonPath path = field.number != 0 ? JsonPath{.steps = {field.number - 1}}
                                              : JsonPath::Parse(field.name, field.place);
      const bool in_element = !spec.each.empty() && !path.from_line;
      (in_element ? element_paths_ : line_paths_).Add(path, slot);
      if (in_element) element_slots_.push_back(slot);
    }
    if (!spec.each.empty()) line_paths_.Add(JsonPath::Parse(spec.each, spec.place), each_slot());
  }

 private:
  size_t each_slot() const { return fields().size(); }

  uint64_t ReadRecords(std::string_view segment, std::string_view /*layout*/) override {
    size_t backslash = segment.find('\\');
    return ForEachLine(segment, [&](std::string_view line) {
      const auto start = static_cast<size_t>(line.data() - segment.data());
      if (backslash < start) backslash = segment.find('\\', start);
      const bool has_escapes = backslash < start + line.size();
      line = TrimBlanks(line);
      // Files that were joined with `cat` keep their BOMs.
      if (line.starts_with(kUtf8Bom)) line.remove_prefix(kUtf8Bom.size());
      if (const error_code error = ReadLine(line, has_escapes)) Refuse(WhyNotJson(error));
    });
  }

  error_code ReadLine(std::string_view line, bool has_escapes) {
    if (!line.starts_with('{') && !line.starts_with('[')) return simdjson::INCORRECT_TYPE;
    std::ranges::fill(found_, Found{});
    json::value root;
    SIMDJSON_TRY(line_walker_.Open(line, has_escapes, root));
    SIMDJSON_TRY(line_walker_.Visit(root, &line_paths_, 0));
    if (!line_walker_.AtEnd()) return simdjson::TRAILING_CONTENT;
    if (line.front() == '[' && line_paths_.has_members()) {
      Refuse(R"(it is an array, not an object; to read its elements, set input.each: ".")");
    } else if (spec().each.empty()) {
      TakeFields();
    } else if (const Found& each = found_[each_slot()]; each.is_array) {
      return ReadElements(each.value.text);
    } else if (!each.value.is_null()) {
      Refuse(Quoted(spec().each) + " is not an array; correct input.each");
    }
    return simdjson::SUCCESS;
  }

  // A second pass, so that a line is known to be good before any of its elements counts.
  error_code ReadElements(std::string_view text) {
    // The first has not undone the escapes in them, of which any may be wrong.
    if (text.find('\\') != text.npos)
      SIMDJSON_TRY(VisitElements(text, [](std::string_view /*element*/) {}));
    return VisitElements(text, [this, line = line()](std::string_view element) {
      if (Begin(element, line)) TakeFields();
    });
  }

  error_code VisitElements(std::string_view text, const auto& take) {
    json::value root;
    json::array array;
    SIMDJSON_TRY(element_walker_.Open(text, text.find('\\') != text.npos, root));
    SIMDJSON_TRY(root.get_array().get(array));
    for (auto element : array) {
      SIMDJSON_TRY(element.error());
      for (const size_t slot : element_slots_) found_[slot] = Found{};
      const char* start = element.value_unsafe().raw_json_token().data();
      SIMDJSON_TRY(element_walker_.Visit(element.value_unsafe(), &element_paths_, 1));
      take(RawValue(start, element_walker_.Position()));
    }
    return simdjson::SUCCESS;
  }

  void TakeFields() {
    const Found* found = found_.data();
    for (const Field& field : fields()) {
      if (field.number != 0 && !field.optional && !found->exists) {
        return Refuse(fmt::format("it is not an array with a field {}; give the fields of an "
                                  "object by name",
                                  field.number),
                      kTooFewFieldsCounter);
      }
      // JSON has a null of its own, so an empty string is not one.
      const std::string_view text = found->value.text;
      const bool is_null = found->value.is_null() || (!text.empty() && TextOrNull(text).is_null());
      value(field.id) = is_null ? Value{} : Value{Lasting(text), found->value.kind};
      ++found;
    }
    Accept();
  }

  PathTree line_paths_;
  PathTree element_paths_;
  std::vector<size_t> element_slots_;
  std::vector<Found> found_;  // for each field, and then the array of `each`
  JsonWalker line_walker_{found_};
  JsonWalker element_walker_{found_};
};

}  // namespace

std::unique_ptr<Format> MakeJsonlFormat(const FormatSpec& spec, const FieldList& fields) {
  return std::make_unique<JsonlFormat>(spec, fields);
}

// Here, so that only one file has to compile simdjson.
bool IsUtf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

}  // namespace refold
