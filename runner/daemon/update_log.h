#pragma once

#include <string>
#include <vector>

#include "runner/daemon/job_status.h"
#include "runner/engine/updater.h"

namespace refold {

// Posts what a job's writer meets on the job's board, and logs what is news.
class UpdateLog {
 public:
  explicit UpdateLog(JobBoard& board) : board_(board) {}

  // `writer` is the process that holds the state, or empty once we do.
  void NoteWaiting(const Job& job, const std::string& writer);
  void NoteWatch(const Job& job, const std::string& shortage);
  // Only an update that `listed` its inputs has all the notices.
  void NoteUpdate(const UpdateReport& report, bool listed);
  void NoteWarnings(const Job& job, const std::vector<std::string>& warnings);
  void NoteFailure(const Job& job, const std::string& problem);

 private:
  JobBoard& board_;
  bool has_updated_ = false;
  std::string shortage_;
  std::vector<std::string> notices_;
  std::vector<std::string> warnings_;
};

}  // namespace refold
