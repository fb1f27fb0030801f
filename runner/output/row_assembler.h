#pragma once

#include <functional>
#include <span>
#include <vector>

#include "refold/rows.h"

namespace refold {

// Turns a stream of packed rows into whole rows, for whatever must see all cells at once.
class RowAssembler {
 public:
  // Gets the cells, and the row packed and padded. They last until it returns.
  using Sink = std::function<void(std::span<const Value> cells, std::string_view packed)>;

  explicit RowAssembler(Sink sink) : sink_(std::move(sink)) {}

  void Add(std::string_view packed);

 private:
  void EndRow(std::string_view row);

  Sink sink_;
  Buffer partial_row_;
  Buffer joined_text_;
  std::vector<Value> cells_;
};

}  // namespace refold
