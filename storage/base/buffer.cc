#include "refold/buffer.h"

#include <algorithm>
#include <cstdlib>
#include <new>
#include <string>

#include "refold/error.h"

namespace refold {

Buffer::~Buffer() { std::free(data_); }

void Buffer::Grow(size_t bytes) {
  const size_t capacity = std::max({size_ + bytes + 1, capacity_ + capacity_ / 2, kPadding});
  // realloc moves a large block's pages instead of copying them.
  void* grown = std::realloc(data_, capacity + kPadding);
  if (grown == nullptr) throw std::bad_alloc();
  data_ = static_cast<char*>(grown);
  capacity_ = capacity;
}

void ThrowDamaged(std::string_view what) {
  throw Error("the stored state is damaged (" + std::string(what) +
              "); `refold run --rebuild` computes it again from the inputs");
}

}  // namespace refold
