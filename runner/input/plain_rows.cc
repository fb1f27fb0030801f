#include "runner/input/plain_rows.h"

namespace refold {

std::string_view PlainRow::Unescaped(std::string_view cell, Buffer& room) {
  if (cell.find('"') == std::string_view::npos) return cell;
  room.Clear();
  return WithoutDoubledQuotes(cell, cell.size(), room);
}

// NOLINTNEXTLINE(*-member-init): `stops_` is large, and written before it is read
PlainRows::PlainRows(std::string_view padded, const Dialect& dialect, size_t limit)
    : text_(padded),
      usable_(dialect.delimiter.size() <= 1),
      cells_between_blanks_(dialect.delimiter.empty() ? limit : 0),
      delimiters_(dialect.delimiter.empty()
                      ? std::array{' ', '\t'}
                      : std::array{dialect.delimiter[0], dialect.delimiter[0]}),
      stop_bytes_(StopBytes(dialect)) {}

// False if no line ends within a window from there.
bool PlainRows::SkipTo(size_t start) {
  while (next_ != last_ && window_start_ + static_cast<size_t>(*next_) < start) ++next_;
  if (next_ != last_) return true;
  if (!usable_) return false;
  window_start_ = start;
  const std::string_view window = text_.substr(start, kWindowBytes);
  stops_[0] = -1;
  next_ = &stops_[1];
  last_ = kVectorCode.find_bytes(window.data(), window.size(), stop_bytes_.bytes.data(), next_);
  while (last_ != next_ && !IsLineEnding(window[static_cast<size_t>(last_[-1])])) --last_;
  return next_ != last_;
}

// `stop` is the row's first quote. Keeps only the stops between cells.
PlainRows::Quoted PlainRows::SplitQuoted(int32_t* stop) {
  const char* const window = text_.data() + window_start_;
  const auto follows = [](const int32_t* later) { return later[0] == later[-1] + 1; };
  const auto is_quote = [&](const int32_t* at) { return window[*at] == '"'; };
  bool has_doubled_quotes = false;
  for (int32_t* kept = stop;; ++stop) {
    if (is_quote(stop)) {
      if (!follows(stop)) return {};
      for (++stop; !is_quote(stop) || (is_quote(stop + 1) && follows(stop + 1)); ++stop) {
        if (IsLineEnding(window[*stop])) return {};
        if (!is_quote(stop)) continue;
        has_doubled_quotes = true;
        ++stop;
      }
      if (!follows(++stop)) return {};
    }
    *kept++ = *stop;
    if (IsDelimiter(window[*stop])) continue;
    return {static_cast<size_t>(kept - std::exchange(next_, stop + 1)), has_doubled_quotes};
  }
}

}  // namespace refold
