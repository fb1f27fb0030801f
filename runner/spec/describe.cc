#include "runner/spec/describe.h"

#include "runner/spec/format_spec.h"

namespace refold {

Descriptions DescribeAll() {
  return {.mappers = {MapperTypes().begin(), MapperTypes().end()},
          .reducers = {ReducerTypes().begin(), ReducerTypes().end()},
          .formats = FormatDescriptions()};
}

}  // namespace refold
