#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runner/spec/job.h"
#include "storage/base/archive.h"

namespace refold {

// What a process that has only the round's folder needs to know.
struct RoundHeader {
  enum class Kind : uint8_t { kMap, kShard };

  Kind kind = Kind::kMap;
  uint64_t shards = 0;
  std::string home;  // the folder of the job's database
  std::string name;
  std::string spec_folder;
  std::string definition;
  Fingerprint fingerprint;
  std::vector<std::string> input_paths;  // which may have come from the command line

  static RoundHeader For(Kind kind, const Job& job, const std::filesystem::path& home,
                         size_t shards);
  // Throws if the job is not the same here as where it was planned.
  Job LoadJob() const;

  static void Fields(auto& self, auto&& visit) {
    visit(self.kind, self.shards, self.home, self.name, self.spec_folder, self.definition,
          self.fingerprint, self.input_paths);
  }
};

// Numbered tasks that may run at once, as a folder of notes. A note appears whole or not at all.
// Each attempt at a task makes its files under names of its own, and lists them in its result; so
// whichever result is read, it stands for one attempt that ran to its end.
class Round {
 public:
  // Of the whole round.
  static constexpr std::string_view kHeader = "header";
  static constexpr std::string_view kCommon = "common";
  static std::string Task(size_t number) { return std::to_string(number) + ".task"; }
  static std::string Result(size_t number) { return std::to_string(number) + ".result"; }
  static std::string Failure(size_t number) { return std::to_string(number) + ".failure"; }

  explicit Round(std::filesystem::path folder) : folder_(std::move(folder)) {}

  const std::filesystem::path& folder() const { return folder_; }
  bool Has(std::string_view note) const { return StatPath(folder_ / note).has_value(); }

  void Write(std::string_view note, const auto& value) const {
    WriteBytes(note, archive::Encode(value).view());
  }
  template <typename T>
  T Read(std::string_view note) const {
    return archive::Decode<T>(ReadBytes(note));
  }

 private:
  void WriteBytes(std::string_view note, std::string_view bytes) const;
  std::string ReadBytes(std::string_view note) const;

  std::filesystem::path folder_;
};

}  // namespace refold
