#include "runner/query/changes.h"

#include <poll.h>
#include <unistd.h>

#include "runner/daemon/notifier.h"
#include "runner/output/export.h"
#include "storage/state_folder.h"
#include "tools/cli/job_flags.h"
#include "tools/cli/terminal.h"

namespace refold {
namespace {

void PrintChanges(ChangeReader& reader, const View& view, const TextSink& sink) {
  while (reader.IsBehind(view)) {
    std::string lines;
    reader.ReadSome(view, [&](const Json& change) { (lines += change.text()) += '\n'; });
    sink(lines);
  }
}

// Waits for commits by any writer.
class CommitWatch {
 public:
  explicit CommitWatch(const Job& job) : note_(StateFolder(job.state).GenerationNote()) {}

  // The first call returns at once. False when there is no point in going on.
  bool Await(const Monitor& monitor) {
    // Events are only hints here too.
    constexpr int kLookEveryMillis = 500;
    for (bool hinted = std::exchange(is_new_, false); !monitor.stop;) {
      auto watch = std::make_unique<WatchSet>(notifier_, [this] { has_event_ = true; });
      watch->WatchFile(note_);
      watch_ = std::move(watch);
      const std::optional<FileStat> stat = StatPath(note_);
      if (std::exchange(seen_, stat) != stat || std::exchange(has_event_, false) || hinted) {
        return true;
      }
      std::array<pollfd, 2> waits = {{{notifier_.fd(), POLLIN}, {STDOUT_FILENO, 0}}};
      poll(waits.data(), waits.size(), kLookEveryMillis);
      if (waits[1].revents != 0) break;  // whoever read us has gone
      notifier_.Drain();
    }
    return false;
  }

 private:
  std::filesystem::path note_;
  std::optional<FileStat> seen_;
  bool is_new_ = true;
  bool has_event_ = false;
  Notifier notifier_;
  std::unique_ptr<WatchSet> watch_;
};

class ChangesCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Describe("Print the keys that changed, as JSON Lines",
                   "refold changes configs/wordcount.yaml --follow");
    flags.Argument("SPEC", spec_, "The job's YAML file");
    flags.Number("--since", since_,
                 "Changes after this generation; default: the last update's, or from now on");
    flags.Switch("-f,--follow", follow_, "Keep printing changes as they are committed");
    job_flags_.Declare(flags);
  }

  int Run() override {
    if (follow_) return Follow();
    const std::shared_ptr<const View> view = job_flags_.OpenView(spec_);
    ChangeReader reader(since_.value_or(view->head().generation - 1), view.get());
    job_flags_.WithOutput(view->job(),
                          [&](const TextSink& sink) { PrintChanges(reader, *view, sink); });
    return 0;
  }

 private:
  int Follow() {
    if (job_flags_.overrides.output.value_or("-") != "-")
      throw Error("--follow prints to stdout; redirect that instead", Error::Kind::kUsage);
    std::shared_ptr<const Job> job = job_flags_.Load(spec_);
    Monitor monitor;
    const StopOnSignal stop_on_signal(monitor);
    std::optional<ChangeReader> reader;
    std::vector<std::string> warnings;
    for (CommitWatch commits(*job); commits.Await(monitor);) {
      const std::shared_ptr<const View> view = OpenLatest(job);
      if (!reader) reader.emplace(since_, view.get());
      if (!view) continue;
      if (std::exchange(warnings, view->Warnings()) != warnings) TellSome("warning", warnings);
      PrintChanges(*reader, *view, Print);
    }
    return 0;
  }

  // The spec may have been edited since, and the job rebuilt.
  std::shared_ptr<const View> OpenLatest(std::shared_ptr<const Job>& job) const {
    try {
      const std::shared_ptr<const Job> edited = job_flags_.Load(spec_);
      if (edited->state == job->state) job = edited;
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::kUsage) throw;
    }
    return View::TryOpen(job);
  }

  std::string spec_;
  std::optional<uint64_t> since_;
  bool follow_ = false;
  JobFlags job_flags_;
};

}  // namespace

std::unique_ptr<Command> MakeChangesCommand() { return std::make_unique<ChangesCommand>(); }

}  // namespace refold
