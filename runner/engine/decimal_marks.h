#pragma once

#include "runner/spec/job.h"
#include "storage/catalog_rows.h"

// A result may hold numbers as the text that they were, as a join's does. Their decimal mark can
// depend on a delimiter that only the files tell, so segments that have either mark are counted.
namespace refold {

void CountEitherMark(Counters& segment);
bool HasEitherMark(const Counters& result);

// Of the numbers in the text cells of a result of `job`. A script prints its own, with a point.
char MarkOfTextCells(const Job& job, const Counters& result);

}  // namespace refold
