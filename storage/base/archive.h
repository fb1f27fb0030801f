#pragma once

#include <map>
#include <string>
#include <type_traits>
#include <vector>

#include "refold/buffer.h"
#include "storage/base/bytes.h"
#include "storage/base/file.h"
#include "storage/base/hash.h"

// Stores a struct as its fields in order: numbers as varints (zigzag if signed), strings, vectors
// and maps after their length. A struct lists its fields once, for both directions:
//
//   static void Fields(auto& self, auto&& visit) { visit(self.a, self.b); }
namespace refold::archive {

template <typename T>
void VisitFields(T& value, auto&& visit) {
  using Plain = std::remove_const_t<T>;
  if constexpr (std::is_same_v<Plain, Digest>) {
    visit(value.high, value.low);
  } else if constexpr (std::is_same_v<Plain, FileStat>) {
    visit(value.device, value.inode, value.born, value.size, value.modified, value.changed,
          value.mode);
  } else if constexpr (requires { value.first; }) {
    visit(value.first, value.second);
  } else {
    Plain::Fields(value, visit);
  }
}

template <typename T>
void Write(Buffer& out, const T& value) {
  if constexpr (std::is_signed_v<T>) {
    AppendVarint(out, ZigZag(value));
  } else if constexpr (std::is_unsigned_v<T> || std::is_enum_v<T>) {
    AppendVarint(out, static_cast<uint64_t>(value));
  } else if constexpr (std::is_same_v<T, std::string>) {
    AppendSized(out, value);
  } else if constexpr (requires { value.begin(); }) {
    AppendVarint(out, value.size());
    for (const auto& item : value) Write(out, item);
  } else {
    VisitFields(value, [&](const auto&... fields) { (Write(out, fields), ...); });
  }
}

template <typename T>
void Read(ByteReader& in, T& value) {
  if constexpr (std::is_signed_v<T>) {
    value = static_cast<T>(UnZigZag(in.Varint()));
  } else if constexpr (std::is_unsigned_v<T> || std::is_enum_v<T>) {
    value = static_cast<T>(in.Varint());
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = in.Sized();
  } else if constexpr (requires { typename T::mapped_type; }) {
    for (uint64_t left = in.Varint(); left > 0; --left) {
      typename T::key_type key{};
      Read(in, key);
      Read(in, value[key]);
    }
  } else if constexpr (requires { value.begin(); }) {
    for (uint64_t left = in.Varint(); left > 0; --left) Read(in, value.emplace_back());
  } else {
    VisitFields(value, [&](auto&... fields) { (Read(in, fields), ...); });
  }
}

template <typename T>
Buffer Encode(const T& value) {
  Buffer out;
  Write(out, value);
  return out;
}

template <typename T>
T Decode(std::string_view bytes) {
  ByteReader in(bytes);
  T value{};
  Read(in, value);
  if (!in.done()) ThrowDamaged("a row is longer than its fields");
  return value;
}

}  // namespace refold::archive
