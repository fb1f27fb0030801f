#pragma once

#include <span>
#include <string>
#include <vector>

#include "runner/spec/job.h"
#include "storage/page.h"

namespace refold {

// Encoded keys from `from` up to, but not including, `to`.
struct KeyRange {
  std::string from;
  std::string to{kEndBound};

  bool is_everything() const { return from.empty() && to == kEndBound; }
  void Narrow(const KeyRange& other);
};

// Here a key is given as users type it, a string per part. Wrong ones throw a usage Error.

// The keys that start with these parts, ascending. An empty part is null or empty text, which print
// alike, so there may be several ranges.
std::vector<KeyRange> KeysNamed(const Job& job, std::span<const std::string> parts);

// The last part is only the start of one.
KeyRange KeysWithPrefix(const Job& job, std::span<const std::string> parts);

// Those with the prefix, from `from` up to, but not including, `to`. Each may be left empty.
KeyRange KeysBetween(const Job& job, std::span<const std::string> prefix,
                     std::span<const std::string> from, std::span<const std::string> to);

// For a bound of a range. An empty part is null.
std::string EncodeKey(const Job& job, std::span<const std::string> parts);

}  // namespace refold
