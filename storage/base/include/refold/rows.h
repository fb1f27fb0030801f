#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "refold/buffer.h"
#include "refold/decimal.h"
#include "refold/value.h"

namespace refold {

// Packed rows are a stream of tokens: a byte for the token, a varint length, and that much text.
// An integer is a number that `output.decimals` leaves alone. A long cell comes in pieces, so that
// no row has to fit in memory.
enum class Token : uint8_t { kNull, kText, kNumber, kInteger, kMoreText, kEndRow };

inline void AppendToken(Buffer& out, Token token, std::string_view text) {
  char* at = out.Reserve(1 + kMaxVarintBytes + text.size());
  *at++ = static_cast<char>(token);
  at = PutVarint(at, text.size());
  if (!text.empty()) std::memcpy(at, text.data(), text.size());
  out.SetEnd(at + text.size());
}

inline void AppendCell(Buffer& out, const Value& value) {
  AppendToken(out, static_cast<Token>(value.kind), value.text);
}

// Reads the next of some cells that AppendCell packed.
inline Value ReadCell(ByteReader& cells) {
  const auto kind = static_cast<Value::Kind>(cells.Byte());
  return {cells.Sized(), kind};
}

// Where a reducer writes its rows: cells from left to right, then EndRow.
class RowWriter {
 public:
  // Takes packed rows, padded, and cut only after a kMoreText or a kEndRow.
  using Drain = std::function<void(std::string_view packed)>;

  explicit RowWriter(Drain drain) : drain_(std::move(drain)) {}

  // A cell for each part of an encoded key, or for a bag's value.
  void AddKey(std::string_view encoded);
  void Add(const Value& value) { AppendCell(packed_, value); }
  void AddNull() { AppendToken(packed_, Token::kNull, {}); }
  void AddText(std::string_view text) { AppendToken(packed_, Token::kText, text); }
  void AddInteger(int64_t number);
  void AddSum(const Sum& sum);
  void AddDouble(double number);
  // The cells of a value from a list of tuples.
  void AddCells(std::string_view tuple) { packed_.Append(tuple); }

  // Extends the text cell that was added last.
  void MoreText(std::string_view text) {
    AppendToken(packed_, Token::kMoreText, text);
    FlushIfFull();
  }

  void EndRow() {
    AppendToken(packed_, Token::kEndRow, {});
    FlushIfFull();
  }

  // Rows that another writer packed, as its drain got them.
  void AddPacked(std::string_view packed) {
    packed_.Append(packed);
    FlushIfFull();
  }

  // Hands everything written to the drain. Reducers need not call it.
  void Flush() {
    if (!packed_.empty()) drain_(packed_.view());
    packed_.Clear();
  }

 private:
  static constexpr size_t kFlushBytes = size_t{32} << 10;

  void FlushIfFull() {
    if (packed_.size() >= kFlushBytes) Flush();
  }
  template <typename Write>
  void AddInPlace(const Write& write);

  Buffer packed_;
  Drain drain_;
};

}  // namespace refold
