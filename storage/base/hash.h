#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

struct XXH3_state_s;

namespace refold {

// XXH3-128: what content is known by.
struct Digest {
  uint64_t high = 0;
  uint64_t low = 0;

  bool operator==(const Digest&) const = default;
  std::string Hex() const;
};

Digest DigestOf(std::string_view bytes);
uint64_t Hash64(std::string_view bytes);

// The digest of bytes that come in pieces.
class Digester {
 public:
  Digester();
  void Add(std::string_view bytes);
  Digest Finish() const;

 private:
  std::shared_ptr<XXH3_state_s> state_;
};

}  // namespace refold
