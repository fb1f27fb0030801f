#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "refold/mapper.h"
#include "refold/options.h"
#include "refold/record.h"

namespace refold {

class Condition;
class TimeParser;

// A `where` on input records. Each thread has its own.
class RecordFilter {
 public:
  // An absent `where` keeps every record.
  RecordFilter(const Options& where, FieldList& fields);

  bool keeps_all() const { return !condition_; }
  // Rejects a record whose fate hangs on comparing, say, "n/a" with a number.
  bool Keeps(const Record& record, Emitter& out) { return !condition_ || Test(record, out); }

 private:
  bool Test(const Record& record, Emitter& out);

  std::shared_ptr<const Condition> condition_;
  std::shared_ptr<TimeParser> times_;
};

// A `where` on result rows with these columns, whose text cells have the given decimal mark. It
// throws for a row that a RecordFilter would reject. Any thread may call it.
std::function<bool(std::span<const Value>, char)> MakeRowFilter(
    const Options& where, std::span<const std::string> header);

}  // namespace refold
