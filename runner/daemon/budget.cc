#include "runner/daemon/budget.h"

#include <algorithm>

namespace refold {
namespace {

constexpr int64_t kMiB = int64_t{1} << 20;
constexpr int64_t kLeastShareBytes = 24 * kMiB;
// What Limits::For sets aside for the program itself, which the shares have in common.
constexpr int64_t kProgramBytes = static_cast<int64_t>(Limits::kLeastMemory) - kLeastShareBytes;
constexpr int64_t kJobBytes = 6 * kMiB;

}  // namespace

Budget::Budget(uint64_t memory, size_t threads)
    : memory_(static_cast<int64_t>(memory)),
      threads_(static_cast<int64_t>(Limits::For(memory, threads).threads)) {}

void Budget::SetJobCount(size_t jobs) {
  const std::lock_guard lock(mutex_);
  jobs_ = static_cast<int64_t>(jobs);
}

int64_t Budget::FreeBytes() const {
  return memory_ - kProgramBytes - jobs_ * kJobBytes - file_bytes_ - bytes_taken_;
}

// However small the budget, one share of each kind may run.
bool Budget::HasRoom(bool brief) const {
  if (brief) return brief_shares_ == 0 || FreeBytes() >= kLeastShareBytes;
  return long_shares_ == 0 || FreeBytes() >= 2 * kLeastShareBytes;
}

void Budget::Files::Set(uint64_t bytes) {
  const std::lock_guard lock(budget_.mutex_);
  budget_.file_bytes_ -= bytes_;
  bytes_ = static_cast<int64_t>(bytes);
  budget_.file_bytes_ += bytes_;
}

Limits Budget::Files::Within(Limits share) const {
  const uint64_t room = Limits::For(static_cast<uint64_t>(budget_.memory_)).most_file_bytes;
  const std::lock_guard lock(budget_.mutex_);
  share.file_bytes = static_cast<uint64_t>(bytes_);
  share.most_file_bytes =
      room - std::min(room, static_cast<uint64_t>(budget_.file_bytes_ - bytes_));
  return share;
}

Budget::Share::Share(Budget& budget, Work work, const Monitor& monitor)
    : budget_(budget), is_brief_(work == Work::kBrief) {
  std::unique_lock lock(budget.mutex_);
  while (!budget.HasRoom(is_brief_)) {
    monitor.CheckStop();
    budget.returned_.wait_for(lock, std::chrono::milliseconds(50));
  }
  bytes_ = std::max(kLeastShareBytes, budget.FreeBytes() / 2);
  const int64_t idle = budget.threads_ - budget.threads_taken_;
  const int64_t threads = std::max<int64_t>(1, work == Work::kBackground ? idle / 2 : idle);
  limits_ =
      Limits::For(static_cast<uint64_t>(kProgramBytes + bytes_), static_cast<size_t>(threads));
  limits_.lone_memory = std::max(limits_.memory, static_cast<uint64_t>(budget.memory_));
  // A long update would otherwise go on without them well after a short output is done.
  if (work != Work::kBackground) threads_ = static_cast<int64_t>(limits_.threads);
  budget.bytes_taken_ += bytes_;
  budget.threads_taken_ += threads_;
  ++(is_brief_ ? budget.brief_shares_ : budget.long_shares_);
}

Budget::Share::~Share() {
  const std::lock_guard lock(budget_.mutex_);
  budget_.bytes_taken_ -= bytes_;
  budget_.threads_taken_ -= threads_;
  --(is_brief_ ? budget_.brief_shares_ : budget_.long_shares_);
  budget_.returned_.notify_all();
}

}  // namespace refold
