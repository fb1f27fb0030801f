#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

namespace refold {

// Bytes that may be read, though not relied on, past the end of "padded" text. It lets hot loops
// work in whole words and vectors.
inline constexpr size_t kPadding = 64;

// A growable byte array that is always padded and never zeroes memory.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::string_view bytes) { Append(bytes); }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer();

  char* data() { return data_; }
  const char* data() const { return data_; }
  size_t size() const { return size_; }
  size_t capacity() const { return capacity_; }
  bool empty() const { return size_ == 0; }
  std::string_view view() const { return {data_, size_}; }

  // Room for `bytes` more, plus the padding. Fill it, then call SetEnd.
  char* Reserve(size_t bytes) {
    if (size_ + bytes >= capacity_) Grow(bytes);
    return data_ + size_;
  }
  void SetEnd(const char* end) { size_ = static_cast<size_t>(end - data_); }
  void Truncate(size_t size) { size_ = size; }
  void Clear() { size_ = 0; }

  void Append(char byte) {
    *Reserve(1) = byte;
    ++size_;
  }
  void Append(std::string_view bytes) {
    char* out = Reserve(bytes.size());
    if (!bytes.empty()) std::memcpy(out, bytes.data(), bytes.size());
    size_ += bytes.size();
  }

  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

 private:
  void Grow(size_t bytes);

  char* data_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

// Copies padded text to padded room and returns the end. Short text takes no call and no branch
// on its length.
inline char* CopyPadded(char* out, std::string_view text) {
  constexpr size_t kShort = 32;
  if (text.size() <= kShort) [[likely]] {
    std::memcpy(out, text.data(), kShort);
  } else {
    std::memcpy(out, text.data(), text.size());
  }
  return out + text.size();
}

inline constexpr size_t kMaxVarintBytes = 10;

inline char* PutVarint(char* out, uint64_t value) {
  while (value >= 0x80) [[unlikely]] {
    *out++ = static_cast<char>(value | 0x80);
    value >>= 7;
  }
  *out++ = static_cast<char>(value);
  return out;
}

// Throws the error for stored bytes that do not decode.
[[noreturn]] void ThrowDamaged(std::string_view what);

// Reads varints and byte strings, checking every length.
class ByteReader {
 public:
  ByteReader() = default;
  explicit ByteReader(std::string_view bytes) : at_(bytes.data()), end_(at_ + bytes.size()) {}

  bool done() const { return at_ == end_; }
  std::string_view rest() const { return {at_, static_cast<size_t>(end_ - at_)}; }

  uint8_t Byte() {
    if (done()) ThrowDamaged("a value is cut short");
    return static_cast<uint8_t>(*at_++);
  }
  uint64_t Varint() {
    uint64_t value = Byte();
    if (value < 0x80) [[likely]] {
      return value;
    }
    value &= 0x7F;
    for (int shift = 7; shift < 64; shift += 7) {
      const uint64_t byte = Byte();
      value |= (byte & 0x7F) << shift;
      if (byte < 0x80) return value;
    }
    ThrowDamaged("a number is too long");
  }
  std::string_view Bytes(uint64_t size) {
    if (size > static_cast<uint64_t>(end_ - at_)) ThrowDamaged("a value is cut short");
    return {std::exchange(at_, at_ + size), size};
  }
  // A varint length, then that many bytes.
  std::string_view Sized() { return Bytes(Varint()); }

 private:
  const char* at_ = nullptr;
  const char* end_ = nullptr;
};

inline void AppendVarint(Buffer& out, uint64_t value) {
  out.SetEnd(PutVarint(out.Reserve(kMaxVarintBytes), value));
}

inline void AppendSized(Buffer& out, std::string_view bytes) {
  AppendVarint(out, bytes.size());
  out.Append(bytes);
}

}  // namespace refold
