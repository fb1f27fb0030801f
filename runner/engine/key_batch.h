#pragma once

#include "runner/engine/stream_reducer.h"

namespace refold {

// Sends some keys through one run of a StreamReducer, and matches its lines back to them.
class KeyBatch {
 public:
  using BeginKey = std::function<RowWriter&(std::string_view key)>;
  using EndKey = std::function<void(std::string_view key)>;

  KeyBatch(StreamReducer& reducer, const Scratch& scratch)
      : reducer_(reducer), keys_(1, scratch), before_(1, scratch), after_(1, scratch) {}

  // Keys come in ascending order. A counter cannot be traced to a key, so `before`, if given, is
  // run as well, to learn what to take back. Without `after` the key gets no rows.
  void Add(std::string_view key, const Group* before, const Group* after);

  // Writes the rows of every key between `begin` and `end`, and returns the change in counters.
  // Throws if a line belongs to no key that was sent, or comes out of turn.
  Counters Answer(const std::function<void()>& check_stop, const BeginKey& begin,
                  const EndKey& end);

 private:
  StreamReducer& reducer_;
  Spool keys_;
  Spool before_;
  Spool after_;
};

}  // namespace refold
