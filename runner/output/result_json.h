#pragma once

#include <string>
#include <string_view>

#include "runner/output/json.h"
#include "runner/output/row_formatter.h"

// Keys and rows as the API and the change feed give them.
namespace refold {

// An encoded key of `parts` parts: a scalar if that is one, else an array of the first `shown`.
Json KeyAsJson(std::string_view encoded, size_t parts, size_t shown = SIZE_MAX);

// Makes arrays of objects, by column name, of one job's rows.
class RowsAsJson {
 public:
  explicit RowsAsJson(const Job& job);
  RowsAsJson(const RowsAsJson&) = delete;
  RowsAsJson& operator=(const RowsAsJson&) = delete;

  // Takes whole rows, packed and padded. Null if there are none.
  Json Format(std::string_view packed);

 private:
  OutputSpec shape_;
  std::string lines_;
  RowFormatter formatter_;
};

}  // namespace refold
