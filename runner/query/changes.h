#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "runner/output/json.h"
#include "runner/query/view.h"

namespace refold {

// Follows a job's change feed through later and later views, holding only its place in between.
// It gives {"generation","key","old","new"} for each key whose rows changed, as far as they pass
// `output.where`, and {"generation","reset":true} where the changes are not known.
class ChangeReader {
 public:
  using Sink = std::function<void(const Json& change)>;

  // Starts after the generation `since`, or else after `now`, which is null if there is none yet.
  ChangeReader(std::optional<uint64_t> since, const View* now);

  // The last one that has been read to its end.
  uint64_t generation() const { return generation_; }
  bool IsBehind(const View& view) const;
  // While it IsBehind: reads some tens of KiB. True if that ended a generation.
  bool ReadSome(const View& view, const Sink& sink);

 private:
  bool ReadChanges(const View& view, const Sink& sink);

  uint64_t generation_;
  std::string identity_;  // of the state that was last read
  std::string bookmark_;  // within the next generation
};

}  // namespace refold
