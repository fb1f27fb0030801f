#include "refold/record.h"

#include <algorithm>

namespace refold {

FieldId FieldList::Bind(FieldRef field) {
  const auto known = std::ranges::find_if(fields_, [&](const FieldRef& other) {
    return other.number == field.number && other.name == field.name;
  });
  if (known == fields_.end()) {
    fields_.push_back(std::move(field));
    return fields_.size() - 1;
  }
  known->optional = known->optional && field.optional;
  return static_cast<FieldId>(known - fields_.begin());
}

}  // namespace refold
