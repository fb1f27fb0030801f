#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "refold/buffer.h"
#include "storage/base/file.h"

namespace refold {

using Variables = std::map<std::string, std::string>;

// A child with pipes for its three streams, in a process group of its own. The whole group is
// killed when this object goes, and by the kernel if we die first. No call blocks past its timeout.
class Process {
 public:
  // `variables` are added to our own.
  Process(const std::filesystem::path& program, std::vector<std::string> arguments,
          const std::filesystem::path& folder, Variables variables);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // Waits until some bytes can move, and moves them: off the front of `input`, and onto the ends
  // of `out` and `err`.
  void Exchange(std::string_view& input, Buffer& out, Buffer& err,
                std::chrono::milliseconds timeout);
  void CloseInput() { in_.write = File(); }

  // What it has been given, and has not read.
  size_t unread_bytes() const;
  bool outputs_closed() const { return !out_.read.is_open() && !err_.read.is_open(); }
  // Nothing while it runs. Then empty if it succeeded, or else how it ended.
  std::optional<std::string> Ending() const;

 private:
  struct Pipe {
    Pipe();
    File read;
    File write;
  };

  // We keep its read end too: so a write never raises SIGPIPE, and unread input can be counted.
  Pipe in_;
  Pipe out_;
  Pipe err_;
  Pipe lifeline_;
  pid_t pid_ = 0;
};

}  // namespace refold
