#include "storage/page_cursor.h"

namespace refold {
namespace {

// Where a key parts from a lower one, and with which byte. Of two keys, the one that turns later or
// less far is the lower. As one number, so that passing a key takes one predictable branch.
size_t Turn(size_t shared, char next_byte) {
  return shared << 8 | static_cast<uint8_t>(~next_byte);
}

}  // namespace

bool PageCursor::SkipBelow(std::string_view key, size_t& common) {
  common = CommonPrefix(entry_.key, key);
  if (CompareAfter(entry_.key, key, common) >= 0) return true;
  size_t matched = common;
  PagePosition passed = position();
  size_t our_turn = Turn(matched, key[matched]);
  for (EntryReader next(passed); !next.done(); passed = next.position()) {
    next.Read();
    if (!next.has_key || Turn(next.shared, *next.key_rest.data()) > our_turn) continue;
    const std::string_view ours(key.data() + next.shared, key.size() - next.shared);
    const size_t more = CommonPrefix(next.key_rest, ours);
    if (CompareAfter(next.key_rest, ours, more) >= 0) break;
    matched = next.shared + more;
    our_turn = Turn(matched, key[matched]);
  }
  // All that the next entry takes from the key before it is in ours too.
  CopyPadded(key_.Reserve(matched), key.substr(0, matched));
  entry_.key = {key_.data(), matched};
  entry_.subkey = passed.subkey;
  unread_ = passed.unread;
  common = matched;
  return Next();
}

}  // namespace refold
