#pragma once

#include <string>
#include <vector>

#include "runner/input/format.h"
#include "storage/catalog_rows.h"

// JSON Lines has no header to check a field's name against, and a field may be sparse. So nulls are
// counted, in counters of our own that come and go with their segments as the job's do.
namespace refold {

// No script can report a counter with a line break in its name.
inline constexpr char kOwnCounterMark = '\n';

// Counts the nulls of the records on their way to `next`.
class NullCounter final : public RecordSink {
 public:
  NullCounter(const FieldList& fields, RecordSink& next)
      : fields_(fields), next_(next), nulls_(fields.fields().size()) {}

  void Accept(std::span<const Record> records) override;
  void Refuse(const Record& record, std::string_view reason, std::string_view counter) override {
    next_.Refuse(record, reason, counter);
  }

  // `bytes` is the size of the text that the records came from.
  void AddTo(Counters& counters, size_t input, size_t bytes) const;

 private:
  const FieldList& fields_;
  RecordSink& next_;
  int64_t records_ = 0;
  std::vector<int64_t> nulls_;  // by FieldId
};

// The stored counters without our own.
Counters JobCounters(Counters stored);

// A line for each field that is null in every record of its input, and for an `each` that gives no
// record. `stored` are the counters of a result of `job`.
std::vector<std::string> NullFieldWarnings(const Job& job, const Counters& stored);

}  // namespace refold
