#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tests/faults/protocol.h"
#include "tests/support/program.h"

namespace refold {

// A file system call that the program is about to make.
struct Call {
  CallKind kind;
  std::string path;  // below the program's folder; empty for the folder itself

  bool changes_disk() const { return kind >= CallKind::kCreate && kind != CallKind::kRead; }
  bool needs_space() const { return changes_disk() && kind != CallKind::kRemove; }
  bool opens() const { return kind == CallKind::kOpen || kind == CallKind::kCreate; }
  std::string Describe() const;
};

struct Invocation {
  std::vector<std::string> arguments;
  bool tiny = false;  // tiny_run.cc in place of refold
};

// The program, made to ask before each call that it makes within its folder.
class Supervised {
 public:
  // Returns 0 to let the call through, kDie, or an errno for it to fail with. While it decides,
  // none of the program's threads can touch the folder.
  using Judge = std::function<int(const Call&)>;

  Supervised(const std::filesystem::path& folder, const Invocation& invocation);

  Program& program() { return *program_; }
  // Both go on until the program has ended.
  void Serve(const Judge& judge) const;
  Outcome Run(const Judge& judge);

 private:
  std::string root_;
  File socket_;
  std::optional<Program> program_;
};

}  // namespace refold
