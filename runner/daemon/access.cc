#include "runner/daemon/access.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/beast/core/detail/base64.hpp>

#include "jobs/names.h"
#include "refold/error.h"
#include "storage/base/file.h"
#include "storage/base/text.h"

namespace refold {
namespace {

// The host without its brackets, and the port, which may be empty.
std::pair<std::string_view, std::string_view> SplitHost(std::string_view text) {
  const size_t colon = text.ends_with(']') ? std::string_view::npos : text.rfind(':');
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return {host, colon == std::string_view::npos ? "" : text.substr(colon + 1)};
}

std::string ReadToken(const std::string& path) {
  std::string token;
  try {
    token = File(path, O_RDONLY).ReadAll();
  } catch (const Error& error) {
    throw Error(std::string("--token-file: ") + error.what(), Error::Kind::kUsage);
  }
  token.erase(token.find_last_not_of(" \t\r\n") + 1);
  token = std::string(TrimBlanks(token));
  if (token.empty() || Printable(token) != token) {
    throw Error("--token-file: " + Printable(path) + " must hold one line, the token",
                Error::Kind::kUsage);
  }
  return token;
}

std::string BasicPassword(std::string_view credentials) {
  std::string pair(credentials.size(), '\0');
  pair.resize(
      boost::beast::detail::base64::decode(pair.data(), credentials.data(), credentials.size())
          .first);
  return pair.substr(pair.find(':') + 1);
}

// Takes the same time wherever they differ.
bool IsSameSecret(std::string_view shown, std::string_view secret) {
  size_t difference = shown.size() ^ secret.size();
  for (size_t i = 0; i < shown.size(); ++i) {
    difference |= static_cast<unsigned char>(shown[i] ^ secret[i % secret.size()]);
  }
  return difference == 0;
}

}  // namespace

ListenAddress ListenAddress::Parse(std::string_view text) {
  const bool port_only = text.find_first_not_of("0123456789") == std::string_view::npos;
  const auto [host, port] = port_only ? std::pair(std::string_view(), text) : SplitHost(text);
  const uint64_t number = ParseWholeNumber("the port in --listen HOST:PORT", port);
  if (number > UINT16_MAX) throw Error("--listen: a port is at most 65535", Error::Kind::kUsage);
  return {std::string(host.empty() ? "127.0.0.1" : host), static_cast<uint16_t>(number)};
}

Access::Access(const std::optional<std::string>& token_file, std::vector<std::string> hosts)
    : token_(token_file ? ReadToken(*token_file) : ""), hosts_(std::move(hosts)) {
  std::array<char, 256> own_name{};
  if (gethostname(own_name.data(), own_name.size() - 1) == 0) hosts_.emplace_back(own_name.data());
  hosts_.emplace_back("localhost");
  for (std::string& host : hosts_) host = LowerAscii(host);
}

// A web page can point a name of its own at this machine, and then read the answers. It cannot do
// that with an address.
bool Access::IsOurHost(std::string_view header) const {
  const std::string host = LowerAscii(std::string(SplitHost(header).first));
  in6_addr address{};
  return inet_pton(AF_INET, host.c_str(), &address) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &address) == 1 || std::ranges::count(hosts_, host) > 0;
}

bool Access::ShowsToken(std::string_view authorization) const {
  const size_t space = std::min(authorization.find(' '), authorization.size());
  const std::string scheme = LowerAscii(std::string(authorization.substr(0, space)));
  const std::string_view credentials = TrimBlanks(authorization.substr(space));
  return (scheme == "bearer" && IsSameSecret(credentials, token_)) ||
         (scheme == "basic" && IsSameSecret(BasicPassword(credentials), token_));
}

std::optional<Response> Access::Refusal(const Request& request) const {
  if (const std::string_view host = request.Header("host"); !IsOurHost(host)) {
    return ErrorResponse(403, "the Host " + Quoted(host) +
                                  " is not a name of this server; add it with --allow-host");
  }
  if (has_token() && !ShowsToken(request.Header("authorization"))) {
    Response response = ErrorResponse(401, "send the token, as in Authorization: Bearer TOKEN");
    // A browser asks for a password on the second.
    response.headers = {{"WWW-Authenticate", R"(Bearer realm="refold")"},
                        {"WWW-Authenticate", R"(Basic realm="refold")"}};
    return response;
  }
  if (request.method == "GET") return {};
  Response response = ErrorResponse(405, "over TCP the API is read-only; use the job's socket");
  response.headers = {{"Allow", "GET, HEAD"}};
  return response;
}

}  // namespace refold
