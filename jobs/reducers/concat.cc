// The reducers that spell out a key's values in one cell.

#include "jobs/built_ins.h"
#include "jobs/reducers/common.h"
#include "storage/base/append.h"

namespace refold {
namespace {

// Writes a text cell of any length in pieces. Reuse one: it keeps its memory.
class LongCell {
 public:
  Buffer& text() { return text_; }

  // Call these between characters, so that each piece is valid UTF-8.
  void FlushIfFull(RowWriter& out) {
    if (text_.size() >= kPieceBytes) Flush(out);
  }
  void End(RowWriter& out) {
    if (!begun_ || !text_.empty()) Flush(out);
    begun_ = false;
  }

 private:
  static constexpr size_t kPieceBytes = size_t{16} << 10;
  static constexpr size_t kHugeBytes = size_t{1} << 20;

  void Flush(RowWriter& out) {
    std::string_view text = text_.view();
    while (text.size() > kHugeBytes) {
      size_t end = kPieceBytes;
      while (end < kPieceBytes + 3 && (text[end] & 0xC0) == 0x80) ++end;
      Write(text.substr(0, end), out);
      text.remove_prefix(end);
    }
    Write(text, out);
    text_.Clear();
  }
  void Write(std::string_view piece, RowWriter& out) {
    std::exchange(begun_, true) ? out.MoreText(piece) : out.AddText(piece);
  }

  Buffer text_;
  bool begun_ = false;
};

class Concat : public BuiltInReducer {
 public:
  Concat(const Options& options, const ReducerContext& context)
      : terminator_(options["terminator"].Text("")),
        between_(options["terminator"].Text("") +
                 options["separator"].Text(terminator_.empty() ? "," : "")) {
    traits_ = OneValueTraits(options, context, "concat",
                             {.kind = Column::Kind::kList, .takes = Column::Takes::kText});
    traits_.store_rows = false;
  }

  void Reduce(const Group& group, RowWriter& out, ReduceCounters& /*counters*/) override {
    out.AddKey(group.key());
    ListCursor values(group, 0);
    std::string_view value;
    if (values.Next(value)) {
      AppendPadded(cell_.text(), value);
      while (values.Next(value)) {
        cell_.FlushIfFull(out);
        AppendPadded(cell_.text(), between_.view());
        AppendPadded(cell_.text(), value);
      }
      AppendPadded(cell_.text(), terminator_.view());
      cell_.End(out);
    } else {
      out.AddNull();
    }
    out.EndRow();
  }

 private:
  Buffer terminator_;
  Buffer between_;
  LongCell cell_;
};

class Tally : public BuiltInReducer {
 public:
  Tally(const Options& options, const ReducerContext& context)
      : separator_(options["separator"].Text(";")) {
    traits_ = OneValueTraits(options, context, "tally",
                             {.kind = Column::Kind::kBag, .takes = Column::Takes::kText});
  }

  void Reduce(const Group& group, RowWriter& out, ReduceCounters& /*counters*/) override {
    out.AddKey(group.key());
    Buffer& text = cell_.text();
    std::string_view value;
    int64_t count = 0;
    bool any = false;
    for (BagCursor bag(group, 0); bag.Next(value, count); any = true) {
      if (any) text.Append(separator_);
      DecodePart(value, text);
      text.Append(':');
      text.SetEnd(Decimal{count, 0}.Print(text.Reserve(Decimal::kMaxChars)));
      cell_.FlushIfFull(out);
    }
    any ? cell_.End(out) : out.AddNull();
    out.EndRow();
  }

 private:
  std::string separator_;
  LongCell cell_;
};

}  // namespace

ReducerType ConcatType() {
  return {{"concat",
           "Each key's values in input order, as one text",
           {{"separator", "Goes between values; a comma, unless there is a terminator"},
            {"terminator", "Goes after each value"}}},
          1,
          kConstruct<Concat>};
}

ReducerType TallyType() {
  return {{"tally",
           "Each key's distinct values with their counts: a.txt:2;b.txt:1",
           {{"separator", "Goes between entries", ";"}}},
          1,
          kConstruct<Tally>};
}

}  // namespace refold
