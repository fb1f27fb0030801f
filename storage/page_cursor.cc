#include "storage/page_cursor.h"

namespace refold {

bool PageCursor::SkipBelow(std::string_view key, size_t& common) {
  common = CommonPrefix(entry_.key, key);
  if (CompareAfter(entry_.key, key, common) >= 0) return true;
  size_t matched = common;
  PagePosition passed = position();
  for (EntryReader next(passed); !next.done(); passed = next.position()) {
    next.Read();
    // A key that shares more with the one before differs from ours where that one did.
    if (!next.has_key || next.shared > matched) continue;
    const std::string_view ours(key.data() + next.shared, key.size() - next.shared);
    const size_t more = CommonPrefix(next.key_rest, ours);
    if (CompareAfter(next.key_rest, ours, more) >= 0) break;
    matched = next.shared + more;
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
