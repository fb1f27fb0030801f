#include "runner/engine/key_batch.h"

#include "refold/error.h"
#include "storage/base/text.h"

namespace refold {
namespace {

// Walks the keys of a batch, with the next one in sight.
class KeyWalk {
 public:
  struct Key {
    Buffer encoded;  // empty past the last
    Buffer spelled;
    bool sent = false;

    bool Owns(std::string_view line) const {
      return sent && line.starts_with(spelled.view()) &&
             (line.size() == spelled.size() || line[spelled.size()] == '\t');
    }
  };

  KeyWalk(const Spool& keys, StreamReducer& reducer) : keys_(keys), reducer_(reducer) {
    Advance();
    Advance();
  }

  bool done() const { return current_.encoded.empty(); }
  const Key& current() const { return current_; }
  // A key that holds a tab may start with the key before it.
  bool IsAt(std::string_view line) const {
    const bool next_fits_better =
        next_.spelled.size() > current_.spelled.size() && next_.Owns(line);
    return current_.Owns(line) && !next_fits_better;
  }

  void Advance() {
    std::swap(current_, next_);
    next_.encoded.Clear();
    next_.spelled.Clear();
    if (piece_.done()) piece_ = ByteReader(keys_.Piece(0, pieces_++, scratch_));
    next_.sent = false;
    if (piece_.done()) return;
    next_.sent = piece_.Byte() != 0;
    next_.encoded.Append(piece_.Sized());
    reducer_.SpellKey(next_.encoded.view(), next_.spelled);
  }

 private:
  const Spool& keys_;
  StreamReducer& reducer_;
  size_t pieces_ = 0;
  Buffer scratch_;
  ByteReader piece_;
  Key current_;
  Key next_;
};

}  // namespace

void KeyBatch::Add(std::string_view key, const Group* before, const Group* after) {
  Buffer& item = keys_.Begin(0);
  item.Append(static_cast<char>(after != nullptr));
  AppendSized(item, key);
  if (before != nullptr) reducer_.Feed(*before, before_);
  if (after != nullptr) reducer_.Feed(*after, after_);
}

Counters KeyBatch::Answer(const std::function<void()>& check_stop, const BeginKey& begin,
                          const EndKey& end) {
  KeyWalk walk(keys_, reducer_);
  RowWriter* rows = walk.done() ? nullptr : &begin(walk.current().encoded.view());
  const auto advance = [&] {
    end(walk.current().encoded.view());
    walk.Advance();
    if (!walk.done()) rows = &begin(walk.current().encoded.view());
  };
  Counters counters =
      reducer_.Run(StreamReducer::LinesOf(after_, 0), 0, check_stop, [&](std::string_view line) {
        while (!walk.done() && !walk.IsAt(line)) advance();
        if (walk.done()) {
          throw Error(
              "the reducer printed " + Quoted(line) +
              ", which does not start with a key that it was sent and a tab, or comes out of "
              "their order; remove `per_key: true` if it needs to print such lines");
        }
        rows->AddKey(walk.current().encoded.view());
        StreamReducer::EndRow(line.substr(std::min(line.size(), walk.current().spelled.size() + 1)),
                              *rows);
      });
  while (!walk.done()) advance();
  AddCounters(
      counters,
      reducer_.Run(StreamReducer::LinesOf(before_, 0), 0, check_stop, [](std::string_view) {}), -1);
  return counters;
}

}  // namespace refold
