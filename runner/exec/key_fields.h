#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "refold/buffer.h"
#include "refold/options.h"

namespace refold {

// Parts of a key, chosen as for Hadoop's KeyFieldBasedComparator and KeyFieldBasedPartitioner:
// "-k1,1 -k2.3,2nr".
class KeyFields {
 public:
  KeyFields(const Options& choice, std::string separator);

  // Appends bytes whose order is the comparator's. Keys that it holds equal get equal bytes.
  void AppendOrder(std::string_view key, Buffer& out) const;
  // The partitioner's hash.
  uint32_t Hash(std::string_view key) const;

 private:
  // Fields and characters count from 1. As an end, 0 is the last.
  struct Part {
    size_t first_field = 1;
    size_t first_char = 1;
    size_t last_field = 0;
    size_t last_char = 0;
    bool numeric = false;
    bool reverse = false;
  };

  static std::optional<Part> ParsePart(std::string_view text);
  size_t StartOf(std::string_view key, size_t field) const;
  // Nothing if the key is too short to have it.
  std::optional<std::string_view> TextOf(std::string_view key, const Part& part) const;

  std::string separator_;
  std::vector<Part> parts_;
};

// The hash by which Hadoop partitions text unless told otherwise.
uint32_t DefaultHash(std::string_view key);

}  // namespace refold
