#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runner/daemon/http.h"

namespace refold {

struct ListenAddress {
  std::string host;  // without brackets
  uint16_t port = 0;

  // "HOST:PORT" or "[::1]:PORT"; a port alone is on 127.0.0.1. Throws a usage Error.
  static ListenAddress Parse(std::string_view text);
};

// Who may use the API over TCP.
class Access {
 public:
  // Reads the token. `hosts` are the names that clients may call this machine by, besides its own,
  // localhost and any IP address. Throws a usage Error.
  Access(const std::optional<std::string>& token_file, std::vector<std::string> hosts);

  bool has_token() const { return !token_.empty(); }
  // The answer to a request that must be refused.
  std::optional<Response> Refusal(const Request& request) const;

 private:
  bool IsOurHost(std::string_view header) const;
  bool ShowsToken(std::string_view authorization) const;

  std::string token_;
  std::vector<std::string> hosts_;
};

}  // namespace refold
