#pragma once

#include <cstdint>

#include "refold/options.h"
#include "refold/reducer.h"

namespace refold {

// What a column that reads records itself makes of a field.
enum class FieldReading : uint8_t {
  kAsItIs,
  kText,          // even a JSON number
  kNumberOrTime,  // for min and max; see WithoutOrderPrefix
};

// `column` with a reader that takes `field` from the records that match `where`. Either may be
// absent.
Column ReadingField(Column column, const Options& field, const Options& where,
                    FieldReading reading);

// The field that gave a bag's value under kNumberOrTime.
Value WithoutOrderPrefix(Value value);

}  // namespace refold
