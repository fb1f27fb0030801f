#pragma once

#include <functional>
#include <utility>

#include "refold/reducer.h"
#include "storage/base/spool.h"
#include "storage/catalog_rows.h"

namespace refold {

// A reducer that answers later than it is fed: the lines of many keys go in, and lines come out.
// Any whose Feeding is not kOneKey is one of these.
class StreamReducer : public Reducer {
 public:
  using LineSink = std::function<void(std::string_view line)>;

  // Writes whole lines, many at a time.
  using Lines = std::function<void(const LineSink& write)>;

  static Lines LinesOf(const Spool& spool, size_t lane) {
    return [&spool, lane](const LineSink& write) { spool.ForEachPiece(lane, write); };
  }

  virtual size_t partitions() const = 0;
  // Appends an encoded key as its lines start with it.
  virtual void SpellKey(std::string_view key, Buffer& text) = 0;
  // Adds a group's lines to `input`, which has a lane per partition.
  virtual void Feed(const Group& group, Spool& input) = 0;
  // Turns one partition's lines into others, and returns its counters. Threads may run different
  // partitions at once.
  virtual Counters Run(const Lines& input, size_t partition,
                       const std::function<void()>& check_stop, const LineSink& sink) = 0;
  // The key and the value of a line that came out.
  virtual std::pair<std::string_view, std::string_view> Split(std::string_view line) const = 0;

  // Never called.
  void Reduce(const Group& group, RowWriter& out, ReduceCounters& counters) final;

  // Adds the value of a line as the last cell of its row: a number, if it is printed as ours are.
  static void EndRow(std::string_view value, RowWriter& out);
};

}  // namespace refold
