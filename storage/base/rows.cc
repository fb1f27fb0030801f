#include "refold/rows.h"

#include <string>

#include "refold/key.h"
#include "storage/base/plain_part.h"
#include "storage/base/powers_of_ten.h"
#include "storage/base/print_whole.h"

namespace refold {

// `write` appends a cell's text and returns its token. Most cells are short, so one byte is set
// aside for the length, and only a long one is moved.
template <typename Write>
[[gnu::noinline]] void RowWriter::AddInPlace(const Write& write) {
  const size_t start = packed_.size();
  packed_.SetEnd(packed_.Reserve(2) + 2);
  const Token token = write();
  const size_t size = packed_.size() - start - 2;
  if (size < 0x80) [[likely]] {
    packed_.data()[start] = static_cast<char>(token);
    packed_.data()[start + 1] = static_cast<char>(size);
    return;
  }
  const std::string text(packed_.view().substr(start + 2));
  packed_.Truncate(start);
  AppendToken(packed_, token, text);
}

void RowWriter::AddKey(std::string_view encoded) {
  if (encoded.size() < 0x80) [[likely]] {
    char* const token = packed_.Reserve(encoded.size() + kPlainPartRoom);
    if (const char* const end = WritePlainPart(token + 2, encoded)) [[likely]] {
      token[0] = static_cast<char>(encoded.front() == kTextTag ? Token::kText : Token::kNumber);
      token[1] = static_cast<char>(end - token - 2);
      return packed_.SetEnd(end);
    }
  }
  while (!encoded.empty()) {
    AddInPlace([&] { return static_cast<Token>(DecodePart(encoded, packed_)); });
  }
}

void RowWriter::AddInteger(int64_t number) {
  char* const token = packed_.Reserve(Decimal::kMaxDigits);
  char* const text = token + 2;
  *text = '-';
  char* const end = PrintWhole(text + (number < 0 ? 1 : 0), Magnitude(number));
  token[0] = static_cast<char>(Token::kInteger);
  token[1] = static_cast<char>(end - text);
  packed_.SetEnd(end);
}

void RowWriter::AddSum(const Sum& sum) { AppendToken(packed_, Token::kNumber, sum.ToString()); }

void RowWriter::AddDouble(double number) {
  AddInPlace([&] {
    packed_.SetEnd(PrintDouble(packed_.Reserve(Decimal::kMaxChars), number));
    return Token::kNumber;
  });
}

}  // namespace refold
