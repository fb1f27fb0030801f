#include "runner/query/key_range.h"

#include <fmt/core.h>

#include "refold/error.h"
#include "storage/base/text.h"

namespace refold {
namespace {

void CheckLength(const Job& job, std::span<const std::string> parts) {
  if (parts.size() <= job.key().size()) return;
  throw Error(fmt::format("a key of {} has {}, not {}; put a part that holds spaces in quotes",
                          Printable(job.name), Counted(job.key().size(), "part"), parts.size()),
              Error::Kind::kUsage);
}

std::string EncodePart(const FieldInfo& field, const std::string& text) {
  Key key;
  Decimal number;
  if (text.empty()) {
    key.AddNull();
  } else if (field.type == FieldInfo::Type::kText) {
    key.AddText(text);
  } else if (Decimal::Parse(text, number)) {
    key.AddNumber(number);
  } else {
    throw Error(
        fmt::format("the key {} is a number, and {} is not", Quoted(field.name), Quoted(text)),
        Error::Kind::kUsage);
  }
  return std::string(key.encoded());
}

KeyRange StartingWith(std::string prefix) {
  KeyRange range{prefix};
  prefix.erase(prefix.find_last_not_of('\xFF') + 1);
  if (prefix.empty()) return range;
  ++prefix.back();
  range.to = std::move(prefix);
  return range;
}

}  // namespace

void KeyRange::Narrow(const KeyRange& other) {
  from = std::max(from, other.from);
  to = std::min(to, other.to);
}

std::string EncodeKey(const Job& job, std::span<const std::string> parts) {
  CheckLength(job, parts);
  std::string key;
  for (size_t i = 0; i < parts.size(); ++i) key += EncodePart(job.key()[i], parts[i]);
  return key;
}

std::vector<KeyRange> KeysNamed(const Job& job, std::span<const std::string> parts) {
  constexpr size_t kMostSpellings = 256;
  CheckLength(job, parts);
  std::vector<std::string> keys = {""};
  for (size_t i = 0; i < parts.size(); ++i) {
    std::vector<std::string> longer;
    for (const std::string& key : keys) {
      longer.push_back(key + EncodePart(job.key()[i], parts[i]));
      if (parts[i].empty() && keys.size() < kMostSpellings) {
        longer.push_back(key + std::string(Key().AddText("").encoded()));
      }
    }
    keys = std::move(longer);
  }
  std::vector<KeyRange> ranges;
  ranges.reserve(keys.size());
  for (const std::string& key : keys) ranges.push_back(StartingWith(key));
  return ranges;
}

KeyRange KeysWithPrefix(const Job& job, std::span<const std::string> parts) {
  if (!parts.empty() && parts.back().empty()) {
    return StartingWith(EncodeKey(job, parts.first(parts.size() - 1)));
  }
  std::string prefix = EncodeKey(job, parts);
  // A number is only ever whole. Text loses its terminator.
  if (!parts.empty() && job.key()[parts.size() - 1].type == FieldInfo::Type::kText) {
    prefix.pop_back();
  }
  return StartingWith(std::move(prefix));
}

KeyRange KeysBetween(const Job& job, std::span<const std::string> prefix,
                     std::span<const std::string> from, std::span<const std::string> to) {
  KeyRange range = KeysWithPrefix(job, prefix);
  range.Narrow({EncodeKey(job, from), to.empty() ? std::string(kEndBound) : EncodeKey(job, to)});
  return range;
}

}  // namespace refold
