#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "storage/base/file.h"

namespace refold {

struct Outcome {
  int status = 0;  // 128 + the signal, if one ended it
  std::string out;
  std::string err;
};

// The real refold, as a child process. It is killed if it is still running at the end.
class Program {
 public:
  // `environment` holds "NAME=value" entries to add. A `terminal` takes the place of its stderr.
  Program(const std::filesystem::path& folder, const std::vector<std::string>& arguments,
          const std::vector<std::string>& environment = {}, const File* terminal = nullptr,
          const char* executable = REFOLD_PROGRAM);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  pid_t pid() const { return pid_; }
  void Signal(int number) const;
  // What it has written so far.
  std::string out() const { return out_.ReadAll(); }
  std::string err() const { return err_.ReadAll(); }
  Outcome Wait();

 private:
  File out_;
  File err_;
  pid_t pid_ = 0;
};

}  // namespace refold
