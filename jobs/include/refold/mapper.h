#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "refold/key.h"
#include "refold/record.h"
#include "refold/value.h"

namespace refold {

// Where a mapper puts what it makes of a record. Everything passed in is copied.
class Emitter {
 public:
  // A key of one text part.
  virtual void Emit(std::string_view key) = 0;
  virtual void Emit(std::string_view key, std::span<const Value> values) = 0;
  virtual void Emit(const Key& key, std::span<const Value> values) = 0;

  void Emit(const Key& key) { Emit(key, std::span<const Value>()); }
  void Emit(std::string_view key, std::string_view value) {
    const Value text = Value::Text(value);
    Emit(key, std::span(&text, 1));
  }

  // Counters are kept per segment, so they follow the files as results do.
  virtual void Count(std::string_view counter, int64_t amount = 1) = 0;

  // Declares the record bad, which takes back its emits; `on_bad_record` decides what follows.
  // `reason` gives the cause and the fix. If the record is skipped, `counter` counts it.
  virtual void Reject(std::string_view reason, std::string_view counter = {}) = 0;

  // For a mapper whose emits trail its input: those before this call and those after it are of
  // different records, and neither of the one in hand.
  virtual void NextRecord() {}
  // Throws if the update is to stop. A mapper that waits calls it several times a second.
  virtual void CheckStop() const {}

 protected:
  ~Emitter() = default;
};

// A part of the key, or an emitted value.
struct FieldInfo {
  enum class Type : uint8_t { kText, kNumber };

  std::string name;  // of its column in the result
  Type type = Type::kText;
  bool nullable = true;  // false saves reducers a column
};

struct MapperTraits {
  std::vector<FieldInfo> key = {{"key"}};
  std::vector<FieldInfo> values;
  // Keys are whole lines, which tsv output writes as they came.
  bool verbatim_keys = false;
  // Splits the text format's fields here, unless `input.delimiter` is set.
  std::string default_delimiter;
  // It reads no fields. Plain text goes to MapText, with its blank lines and whatever its bytes.
  bool takes_text = false;
  // It keeps state from line to line, so each file is one segment, however large.
  bool whole_files = false;
  // FileContext depends on SourceFile::full_path, so moving the input rebuilds the job.
  bool reads_full_path = false;
};

// Turns records into emits. Each thread has its own. What it emits must depend only on the record
// and on FileContext: a segment is mapped once, and its result reused wherever those bytes recur.
class Mapper {
 public:
  virtual ~Mapper() = default;

  virtual MapperTraits Traits() const { return {}; }

  // What the mapper makes of a file's name, if anything. Throwing an Error holds the file.
  virtual std::string FileContext(const SourceFile& /*file*/) const { return {}; }

  // Around the records of each segment.
  virtual void BeginSegment(const SourceFile& /*file*/, Emitter& /*out*/) {}
  virtual void EndSegment(Emitter& /*out*/) {}

  virtual void Map(const Record& record, Emitter& out) = 0;
  // See MapperTraits::takes_text. Gets whole lines with their endings, which the last may lack.
  virtual void MapText(std::string_view /*text*/, Emitter& /*out*/) {}
};

}  // namespace refold
