#include "runner/exec/key_fields.h"

#include <unicode/unistr.h>

#include <algorithm>
#include <charconv>

#include "refold/key.h"
#include "storage/base/text.h"

namespace refold {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr char kMissingTag = 0x10;
constexpr char kNegativeTag = 0x20;
constexpr char kNumberTag = 0x21;

bool Take(std::string_view& text, char wanted) {
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(1);
  return true;
}

std::string_view TakeDigits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

bool TakeNumber(std::string_view& text, size_t& number) {
  const std::string_view digits = TakeDigits(text);
  return std::from_chars(digits.begin(), digits.end(), number).ec == std::errc() &&
         number <= INT32_MAX;
}

void Invert(Buffer& bytes, size_t from) {
  std::for_each(bytes.data() + from, bytes.data() + bytes.size(),
                [](char& byte) { byte = static_cast<char>(~byte); });
}

// The number that the text starts with, of any length; 0 if there is none.
void AppendLeadingNumber(std::string_view text, Buffer& out) {
  const bool minus = Take(text, '-');
  while (Take(text, '0')) continue;
  const std::string_view whole = TakeDigits(text);
  std::string_view fraction = Take(text, '.') ? TakeDigits(text) : "";
  while (fraction.ends_with('0')) fraction.remove_suffix(1);
  const bool negative = minus && !(whole.empty() && fraction.empty());
  out.Append(negative ? kNegativeTag : kNumberTag);
  const size_t start = out.size();
  AppendNumberPart(out, {static_cast<Int128>(whole.size()), 0});
  out.Append(whole);
  out.Append(fraction);
  out.Append('\0');
  if (negative) Invert(out, start);
}

// Java's bytes are signed.
uint32_t JavaHash(uint32_t hash, std::string_view bytes) {
  for (const char byte : bytes) hash = 31 * hash + static_cast<uint32_t>(static_cast<int8_t>(byte));
  return hash;
}

}  // namespace

uint32_t DefaultHash(std::string_view key) { return JavaHash(1, key); }

std::optional<KeyFields::Part> KeyFields::ParsePart(std::string_view text) {
  Part part;
  const auto position = [&](size_t& field, size_t& character) {
    if (!TakeNumber(text, field) || (Take(text, '.') && !TakeNumber(text, character))) return false;
    for (; text.starts_with('n') || text.starts_with('r'); text.remove_prefix(1))
      (text.front() == 'n' ? part.numeric : part.reverse) = true;
    return true;
  };
  const bool valid = position(part.first_field, part.first_char) &&
                     (!Take(text, ',') || position(part.last_field, part.last_char));
  if (!valid || !text.empty() || part.first_field == 0 || part.first_char == 0) return {};
  return part;
}

KeyFields::KeyFields(const Options& choice, std::string separator)
    : separator_(std::move(separator)) {
  const std::vector<std::string_view> words = SplitAtAny(choice.Text(), " \t");
  Part whole_key;
  for (size_t i = 0; i < words.size(); ++i) {
    std::string_view word = words[i];
    if (word == "-n" || word == "-nr") whole_key.numeric = true;
    if (word == "-r" || word == "-nr") whole_key.reverse = true;
    // Hadoop passes over any other word, "-rn" included.
    if (!word.starts_with("-k")) continue;
    word = word == "-k" && i + 1 < words.size() ? words[++i] : word.substr(2);
    const std::optional<Part> part = ParsePart(word);
    if (!part) {
      choice.Fail("cannot read the key " + Quoted(word) +
                  "; write -kFIELD[.CHAR][nr][,FIELD[.CHAR][nr]], counting from 1, as in -k2,2nr");
    }
    parts_.push_back(*part);
  }
  for (Part& part : parts_) {
    if (part.numeric || part.reverse) continue;
    part.numeric = whole_key.numeric;
    part.reverse = whole_key.reverse;
  }
  if (parts_.empty() && !words.empty()) parts_.push_back(whole_key);
}

size_t KeyFields::StartOf(std::string_view key, size_t field) const {
  size_t start = 0;
  for (; field > 1; --field) {
    start = key.find(separator_, start);
    if (start == kNone) return kNone;
    start += separator_.size();
  }
  return start;
}

std::optional<std::string_view> KeyFields::TextOf(std::string_view key, const Part& part) const {
  const size_t field = StartOf(key, part.first_field);
  if (field == kNone || field + part.first_char > key.size()) return {};
  const size_t start = field + part.first_char - 1;
  size_t end = part.last_field == 0 ? kNone : StartOf(key, part.last_field);
  if (end != kNone) end = part.last_char == 0 ? key.find(separator_, end) : end + part.last_char;
  return key.substr(start, std::max(start, end) - start);
}

void KeyFields::AppendOrder(std::string_view key, Buffer& out) const {
  if (parts_.empty()) out.Append(key);
  for (const Part& part : parts_) {
    const size_t start = out.size();
    if (const std::optional<std::string_view> text = TextOf(key, part)) {
      part.numeric ? AppendLeadingNumber(*text, out) : AppendTextPart(out, *text);
    } else {
      out.Append(kMissingTag);
    }
    if (part.reverse) Invert(out, start);
  }
}

uint32_t KeyFields::Hash(std::string_view key) const {
  uint32_t hash = 0;
  for (const Part& part : parts_) hash = JavaHash(hash, TextOf(key, part).value_or(""));
  if (!parts_.empty()) return hash;
  // With no part chosen it is the hash of a Java string.
  const auto units = icu::UnicodeString::fromUTF8({key.data(), static_cast<int32_t>(key.size())});
  for (int32_t i = 0; i < units.length(); ++i) hash = 31 * hash + units[i];
  return hash;
}

}  // namespace refold
