#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tests/faults/disk.h"
#include "tests/faults/supervisor.h"
#include "tests/support/workspace.h"

namespace refold {

// The quick version of a test is one round that tries a sample of its points. With
// REFOLD_ROUNDS=N, it is N rounds that try them all, each with another job and other input.
uint64_t Rounds();
// Those of 0 to count - 1 to try: about `sample` of them in the quick version.
std::vector<size_t> Points(size_t count, size_t sample);
// Prints how many faults a test has tried, for tools/scripts/long-tests to add up.
void Tally(std::string_view what, size_t count);

// A job over input with a known answer, and the checks of what a fault leaves of it.
class Trial : public Workspace {
 public:
  explicit Trial(uint64_t seed);
  Trial(ModelJob job, uint64_t seed);

  const ModelJob& job() const { return job_; }
  Random& random() { return random_; }
  const std::string& answer() const { return answer_; }

  // Changes the input in at least so many steps, until the answer is another.
  void ChangeInput(size_t steps = 1);
  // Runs without a fault, and takes note of the result.
  void Commit();
  // Takes note of what is stored and published now, as what the next fault must not lose.
  void NoteCommitted();

  // The state is the noted generation or a whole later one, and the output file is whole. Once
  // the update has been `reported`, both are up to date.
  void ExpectWhole(bool reported) const;
  // The next run is exactly right and leaves no litter, and its runs add up to its result. This
  // empties the state.
  void ExpectRecovery() const;
  void ExpectNoLitter() const;
  // Not among the litter, since a program that can open nothing cannot empty a folder.
  std::vector<std::string> TemporaryFolders() const;

 private:
  std::optional<std::string> OutputFile() const;

  ModelJob job_;
  Random random_;
  History history_;
  std::string answer_;
  uint64_t generation_ = 0;
  std::string rows_;
  std::optional<std::string> output_;
};

}  // namespace refold
