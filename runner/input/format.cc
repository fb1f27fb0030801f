#include "runner/input/record_format.h"
#include "runner/input/upstream_rows.h"

namespace refold {

std::unique_ptr<Format> MakeFormat(const FormatSpec& spec, const FieldList& fields) {
  switch (spec.type) {
    case FormatSpec::Type::kJsonl: return MakeJsonlFormat(spec, fields);
    case FormatSpec::Type::kRegex: return MakeRegexFormat(spec, fields);
    case FormatSpec::Type::kAccessLog: return MakeAccessLogFormat(spec, fields);
    case FormatSpec::Type::kUpstream: return MakeUpstreamFormat(spec, fields);
    default: return MakeTableFormat(spec, fields);
  }
}

}  // namespace refold
