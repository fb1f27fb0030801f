#include "runner/input/record_format.h"

namespace refold {

std::unique_ptr<Format> MakeFormat(const FormatSpec& spec, const FieldList& fields) {
  if (spec.type != FormatSpec::Type::kText) FailInSpec(spec.place, "only text is supported");
  return MakeTextFormat(spec, fields);
}

}  // namespace refold
