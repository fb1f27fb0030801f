#pragma once

#include <memory>
#include <string>

#include "runner/inspect/stored_entries.h"
#include "storage/base/capture.h"

namespace refold {

// What something holds for each key, in key order, in a form that can be compared.
class KeyContents {
 public:
  virtual ~KeyContents() = default;

  virtual bool Next() = 0;
  // Encoded.
  virtual std::string_view key() const = 0;
  const Capture& content() const { return content_; }
  // The start of the content, for people.
  virtual std::string Describe() const = 0;

 protected:
  static constexpr size_t kKeptBytes = size_t{256} << 10;

  Capture content_{kKeptBytes};
};

std::unique_ptr<KeyContents> ContentsOfEntries(const ReducerTraits& reducer,
                                               std::unique_ptr<Entries> entries);

// The rows that readers get.
std::unique_ptr<KeyContents> ContentsOfResult(const View& view, const Limits& limits);

// The rows that the reducer makes of the shuffle now. Its counters are added to `counters`.
std::unique_ptr<KeyContents> ContentsOfReduction(const View& view, const Limits& limits,
                                                 Counters& counters);

}  // namespace refold
