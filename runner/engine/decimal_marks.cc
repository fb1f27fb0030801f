#include "runner/engine/decimal_marks.h"

#include "runner/engine/null_fields.h"
#include "runner/spec/format_spec.h"

namespace refold {
namespace {

std::string CounterName() { return kOwnCounterMark + std::string("either mark"); }

}  // namespace

void CountEitherMark(Counters& segment) { segment[CounterName()] = 1; }

bool HasEitherMark(const Counters& result) { return result.contains(CounterName()); }

char MarkOfTextCells(const Job& job, const Counters& result) {
  if (job.reducer.verbatim_rows) return '.';
  return MarkPassedOn(job).value_or(HasEitherMark(result) ? Decimal::kEitherMark : '.');
}

}  // namespace refold
