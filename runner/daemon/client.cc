#include "runner/daemon/client.h"

#include <poll.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <boost/json/parse.hpp>

#include "runner/daemon/socket_name.h"
#include "storage/base/text.h"

namespace refold {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::system::error_code;

std::string MessageIn(const std::string& body) {
  return std::string(boost::json::parse(body).at("error").as_string());
}

// `keep_waiting` is asked now and then.
std::optional<std::string> Exchange(const std::filesystem::path& state,
                                    http::request<http::string_body> request,
                                    const std::function<bool()>& keep_waiting) {
  if (!StatPath(state / SocketName::kFile)) return {};
  asio::io_context context(1);
  asio::local::stream_protocol::socket socket(context);
  error_code error;
  socket.connect({SocketName(state).text()}, error);
  if (error == boost::system::errc::permission_denied) {
    throw Error("the daemon that owns " + Printable(state.string()) +
                " answers only its own user; run this as that user");
  }
  request.prepare_payload();
  if (!error) http::write(socket, request, error);
  if (error) return {};

  pollfd answer{socket.native_handle(), POLLIN};
  while (poll(&answer, 1, /*milliseconds=*/50) <= 0) {
    if (!keep_waiting()) return {};
  }
  boost::beast::flat_buffer buffer;
  http::response_parser<http::string_body> parser;
  parser.body_limit(UINT64_MAX);
  http::read(socket, buffer, parser, error);
  const unsigned status = parser.get().result_int();
  if (error || status == 503) return {};
  if (status == 200) return std::move(parser.get().body());
  throw Error(MessageIn(parser.get().body()),
              status == 400 ? Error::Kind::kUsage : Error::Kind::kFailure);
}

}  // namespace

std::optional<std::string> AskDaemon(const std::filesystem::path& state, std::string_view action,
                                     std::string_view arguments, const Monitor& monitor) {
  return Exchange(state, {http::verb::post, "/v1/jobs/-/" + std::string(action), 11, arguments},
                  [&] {
                    monitor.CheckStop();
                    return true;
                  });
}

std::optional<std::string> AskDaemonForStatus(const std::filesystem::path& state) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  try {
    return Exchange(state, {http::verb::get, "/v1/jobs/-", 11},
                    [&] { return std::chrono::steady_clock::now() < deadline; });
  } catch (const Error&) {
    return {};
  }
}

}  // namespace refold
