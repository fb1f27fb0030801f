#pragma once

// A part of event_loop.cc, which alone includes it: Beast is slow to compile.

#include <boost/asio/dispatch.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <set>

#include "jobs/names.h"
#include "runner/daemon/event_loop.h"

namespace refold {

class Connection;

// What all connections share. Only the loop's thread touches it.
struct ConnectionPool {
  EventLoop::Handler handler;
  std::set<Connection*> open;
  std::set<Connection*> streaming;
  size_t unsent_bytes = 0;
  boost::asio::thread_pool* stream_readers = nullptr;
};

// One client: requests in turn, until one of them is answered with a stream.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  using Clock = std::chrono::steady_clock;
  using Executor = boost::asio::io_context::executor_type;
  using Socket = boost::asio::basic_stream_socket<boost::asio::generic::stream_protocol, Executor>;

  Connection(Socket socket, std::filesystem::path socket_state, ConnectionPool& pool)
      : socket_(std::move(socket)), socket_state_(std::move(socket_state)), pool_(pool) {}

  void Start() {
    pool_.open.insert(this);
    ReadRequest(kFirstRequestTime);
  }

  void Close() {
    pool_.open.erase(this);
    pool_.streaming.erase(this);
    ErrorCode ignored;
    socket_.close(ignored);
  }

  // Called about once a second: a timer for each request would cost as much as a lookup.
  void CheckDeadline(Clock::time_point now) {
    if (now < deadline_) return;
    stream_ && !is_busy_ ? Send(stream_->KeepAlive()) : Close();
  }

  void PumpStream() {
    if (is_busy_ || !socket_.is_open() || !stream_->IsReady()) return;
    is_busy_ = true;
    deadline_ = Clock::time_point::max();
    boost::asio::post(*pool_.stream_readers, [self = shared_from_this()]() mutable {
      std::optional<std::string> piece = self->TryReadStream();
      const Executor executor = self->executor_;
      boost::asio::post(executor, [self = std::move(self), piece = std::move(piece)]() mutable {
        piece && self->HasRoomFor(piece->size()) ? self->Send(*std::move(piece)) : self->Close();
      });
    });
  }

 private:
  using ErrorCode = boost::system::error_code;
  using Body = boost::beast::http::string_body;

  static constexpr uint32_t kMostHeaderBytes = 32 << 10;
  static constexpr uint64_t kMostOwnerBodyBytes = 4 << 20;
  static constexpr uint64_t kMostBodyBytes = 4 << 10;
  // Large answers that clients have not taken yet, all together.
  static constexpr size_t kMostUnsentBytes = size_t{32} << 20;
  static constexpr size_t kSmallBytes = size_t{64} << 10;
  static constexpr std::chrono::seconds kFirstRequestTime{10};
  static constexpr std::chrono::seconds kNextRequestTime{60};
  static constexpr std::chrono::seconds kWriteTime{30};
  static constexpr std::chrono::seconds kKeepAliveTime{15};

  void ReadRequest(std::chrono::seconds time) {
    deadline_ = Clock::now() + time;
    parser_.emplace();
    parser_->header_limit(kMostHeaderBytes);
    parser_->body_limit(socket_state_.empty() ? kMostBodyBytes : kMostOwnerBodyBytes);
    boost::beast::http::async_read(
        socket_, input_, *parser_,
        [self = shared_from_this()](ErrorCode error, size_t) { self->OnRequest(error); });
  }

  void OnRequest(ErrorCode error) {
    namespace http = boost::beast::http;
    auto& message = parser_->get();
    keeps_alive_ = !error && message.keep_alive();
    wants_body_ = error || message.method() != http::verb::head;
    if (error == http::error::header_limit) {
      return Respond(ErrorResponse(431, "the request's head is past the limit of 32 KiB"));
    }
    if (error == http::error::body_limit) {
      return Respond(ErrorResponse(413, "the request's body is too large"));
    }
    if (error == http::error::end_of_stream || !socket_.is_open()) return Close();
    if (error) return Respond(ErrorResponse(400, "this is not HTTP: " + error.message()));

    Request request{.method = wants_body_ ? std::string(message.method_string()) : "GET",
                    .target = std::string(message.target()),
                    .body = std::move(message.body()),
                    .socket_state = socket_state_};
    for (const auto& field : message) {
      request.headers.emplace_back(LowerAscii(std::string(field.name_string())), field.value());
    }
    deadline_ = Clock::time_point::max();
    pool_.handler(std::move(request), [self = shared_from_this()](Response response) {
      boost::asio::dispatch(self->executor_, [self, response = std::move(response)]() mutable {
        self->Respond(std::move(response));
      });
    });
  }

  bool HasRoomFor(size_t bytes) const {
    return bytes <= kSmallBytes || pool_.unsent_bytes <= kMostUnsentBytes;
  }

  void Respond(Response response) {
    if (!HasRoomFor(response.body.size())) {
      response = ErrorResponse(503, "too many large answers are under way; try again");
    }
    if (wants_body_) stream_ = response.stream;
    keeps_alive_ = keeps_alive_ && !response.stream;
    message_ = {};
    message_.version(parser_->get().version() == 10 ? 10 : 11);
    message_.result(static_cast<unsigned>(response.status));
    message_.keep_alive(keeps_alive_);
    message_.set(boost::beast::http::field::content_type, response.content_type);
    message_.set(boost::beast::http::field::cache_control, "no-store");
    message_.set("X-Content-Type-Options", "nosniff");
    for (const auto& [name, value] : response.headers) message_.insert(name, value);
    // A stream ends with its connection.
    if (!response.stream) message_.content_length(response.body.size());
    if (wants_body_) message_.body() = std::move(response.body);
    BeginWrite();
    boost::beast::http::async_write(socket_, message_,
                                    [self = shared_from_this()](ErrorCode error, size_t) {
                                      if (self->EndWrite(error)) self->OnResponded();
                                    });
  }

  void OnResponded() {
    if (keeps_alive_) return ReadRequest(kNextRequestTime);
    ErrorCode ignored;
    if (stream_) {
      pool_.streaming.insert(this);
      PumpStream();
    } else {
      // Closing with a request unread would reset the connection, and lose the answer.
      socket_.shutdown(Socket::shutdown_send, ignored);
      deadline_ = Clock::now() + std::chrono::seconds(1);
    }
    AwaitHangUp();
  }

  void AwaitHangUp() {
    input_.clear();
    socket_.async_read_some(input_.prepare(4096),
                            [self = shared_from_this()](ErrorCode error, size_t) {
                              error ? self->Close() : self->AwaitHangUp();
                            });
  }

  std::optional<std::string> TryReadStream() const {
    try {
      return stream_->Read();
    } catch (const std::exception&) {
      return {};  // the client comes back, from where it was
    }
  }

  void Send(std::string piece) {
    message_.body() = std::move(piece);
    BeginWrite();
    boost::asio::async_write(socket_, boost::asio::buffer(message_.body()),
                             [self = shared_from_this()](ErrorCode error, size_t) {
                               if (self->EndWrite(error)) self->PumpStream();
                             });
  }

  void BeginWrite() {
    is_busy_ = true;
    deadline_ = Clock::now() + kWriteTime;
    pool_.unsent_bytes += message_.body().size();
  }

  bool EndWrite(ErrorCode error) {
    is_busy_ = false;
    deadline_ = Clock::now() + kKeepAliveTime;
    pool_.unsent_bytes -= message_.body().size();
    std::string().swap(message_.body());
    if (error) Close();
    return socket_.is_open();
  }

  Socket socket_;
  const Executor executor_ = socket_.get_executor();
  const std::filesystem::path socket_state_;
  ConnectionPool& pool_;
  boost::beast::flat_buffer input_;
  std::optional<boost::beast::http::request_parser<Body>> parser_;
  boost::beast::http::response<Body> message_;
  std::shared_ptr<BodyStream> stream_;
  Clock::time_point deadline_;
  bool keeps_alive_ = false;
  bool wants_body_ = true;
  bool is_busy_ = false;  // writing, or reading its stream
};

}  // namespace refold
