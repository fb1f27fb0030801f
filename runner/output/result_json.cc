#include "runner/output/result_json.h"

#include <algorithm>

#include "refold/key.h"

namespace refold {

Json KeyAsJson(std::string_view encoded, size_t parts, size_t shown) {
  Json array = Json::Array();
  KeyReader reader(encoded);
  for (Value part; shown > 0 && reader.Next(part); --shown) {
    if (parts == 1) return part;
    array.Add(part);
  }
  return array;
}

RowsAsJson::RowsAsJson(const Job& job)
    : shape_{.format = OutputSpec::Format::kJsonl, .decimals = job.output.decimals},
      formatter_(job, shape_, /*positions=*/false,
                 [this](Buffer& text) { lines_ += text.view(); }) {}

Json RowsAsJson::Format(std::string_view packed) {
  if (packed.empty()) return {};
  lines_ = "[";
  formatter_.Write(packed);
  formatter_.Flush();
  // A line break within a row is escaped.
  std::ranges::replace(lines_, '\n', ',');
  lines_.back() = ']';
  return Json::Raw(std::move(lines_));
}

}  // namespace refold
