#pragma once

#include <vector>

#include "runner/exec/task.h"
#include "storage/base/key_sorter.h"

namespace refold {

// Holds a mapper's output, and passes it through Hadoop's -combiner, sorted. As in Hadoop, that
// happens once per task, and also whenever the buffer is full. The buffer's size is fixed, so that
// even a combiner that changes the result gives the same one under any memory budget.
class Combiner {
 public:
  Combiner(const Options& options, const SpecContext& context)
      : script_("combiner", options, context) {}

  // Pairs sort by `order`.
  void Add(std::string_view order, KeyValue pair);
  bool is_full() const;
  void Clear();

  // Runs the script over what is held, and returns its counters.
  Counters Flush(const Variables& variables, const std::function<void(KeyValue)>& sink,
                 const std::function<void()>& check_stop);

 private:
  struct Line {
    uint32_t offset;  // of its encoded order, which the line follows
    uint32_t order_size;
    uint32_t size;
  };

  Script script_;
  Buffer bytes_;
  std::vector<Line> lines_;
  KeySorter sorter_;
};

}  // namespace refold
