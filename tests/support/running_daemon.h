#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/workspace.h"

namespace refold {

// Whether `condition` comes true, given all the time that a loaded machine may need.
bool Eventually(const std::function<bool()>& condition);

// A connection to a port on loopback.
class TcpClient {
 public:
  explicit TcpClient(uint16_t port);

  void Send(std::string_view bytes) const { socket_.Write(bytes); }
  // All that has come so far, once that holds `text` or the server has hung up.
  const std::string& ReadUntil(std::string_view text);
  const std::string& ReadAll() { return ReadUntil({}); }

 private:
  File socket_;
  std::string received_;
};

struct HttpAnswer {
  int status = 0;
  std::string body;
};

// The real `refold watch` in a workspace, listening on a free port on loopback.
class RunningDaemon : public Program {
 public:
  explicit RunningDaemon(const Workspace& workspace,
                         const std::vector<std::string>& arguments = {"job.yaml"});

  uint16_t port() const { return port_; }
  // Each header ends in CRLF.
  HttpAnswer Ask(std::string_view method_and_target,
                 std::string_view headers = "Host: localhost\r\n") const;
  HttpAnswer Get(const std::string& target) const { return Ask("GET " + target); }

  // These wait. The stored result of `spec`, once it is `expected` or time is up:
  std::string AwaitResult(std::string_view expected, std::string_view spec = "job.yaml") const;
  bool AwaitAnswer(const std::string& target, std::string_view part) const;
  bool AwaitLog(std::string_view part) const;

  Outcome Terminate();

 private:
  const Workspace& workspace_;
  uint16_t port_ = 0;
};

}  // namespace refold
