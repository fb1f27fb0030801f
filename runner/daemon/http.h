#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runner/output/json.h"

// HTTP as handlers see it, free of the library that speaks it.
namespace refold {

using NamedTexts = std::vector<std::pair<std::string, std::string>>;

struct Request {
  std::string method;  // HEAD comes as GET
  std::string target;  // as it was sent
  NamedTexts headers;  // their names in lower case
  std::string body;
  // The state whose socket it came in on, so from the owner. Empty on TCP.
  std::filesystem::path socket_state;

  // Decoded from `target` by ParseTarget.
  std::vector<std::string> path;
  NamedTexts query;

  // Throws a usage Error.
  void ParseTarget();
  // Throws a usage Error if the query has any other.
  void CheckParameters(const std::vector<std::string>& known) const;
  // Empty if it is absent.
  std::string_view Header(std::string_view name) const;
  // Each value of a parameter, in order.
  std::vector<std::string> Parameters(std::string_view name) const;
  // Nothing if it is absent or empty. Throws a usage Error if it is no whole number.
  std::optional<uint64_t> Number(std::string_view name) const;
};

// A body without end.
class BodyStream {
 public:
  virtual ~BodyStream() = default;
  // Whether Read has something to do. It is quick, and asked again whenever a job makes progress.
  virtual bool IsReady() const = 0;
  // The next piece, which may be empty, or nothing to close the connection. Called on a worker.
  virtual std::optional<std::string> Read() = 0;
  // Harmless text for when there has long been nothing to send.
  virtual std::string KeepAlive() const = 0;
};

struct Response {
  int status = 200;
  std::string content_type = "application/json";
  std::string body;
  NamedTexts headers;
  std::shared_ptr<BodyStream> stream;  // follows `body`
};

// To be called once, from any thread.
using Reply = std::function<void(Response)>;

Response JsonResponse(const Json& body, int status = 200);
// {"error": message}
Response ErrorResponse(int status, std::string_view message);
// 400 for a usage Error, 503 for an interruption, else 500.
Response ErrorResponse(const std::exception& failure);

// For a segment of a path, or a value in a query.
std::string PercentEncoded(std::string_view text);

// Throws a usage Error that names `what`.
uint64_t ParseWholeNumber(std::string_view what, std::string_view text);

}  // namespace refold
