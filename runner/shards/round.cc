#include "runner/shards/round.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "refold/error.h"
#include "runner/engine/job_store.h"
#include "runner/spec/definition.h"
#include "runner/spec/load.h"
#include "storage/base/text.h"

namespace refold {
namespace fs = std::filesystem;

RoundHeader RoundHeader::For(Kind kind, const Job& job, const fs::path& home, size_t shards) {
  RoundHeader header{.kind = kind,
                     .shards = shards,
                     .home = fs::absolute(home),
                     .name = job.name,
                     .spec_folder = job.spec_path.parent_path(),
                     .definition = job.definition,
                     .fingerprint = job.fingerprint};
  for (const InputSpec& input : job.inputs) header.input_paths.push_back(input.path);
  return header;
}

Job RoundHeader::LoadJob() const {
  Options spec = DecodeDefinition(definition);
  spec.Set("name", Options::QuotedScalar(name));
  Job job = *MakeJob(spec, spec_folder);
  const std::string difference = DescribeDifference(fingerprint, job.fingerprint);
  if (!difference.empty()) {
    throw Error(
        fmt::format("a task found that {} since the update was planned; give every machine "
                    "the same refold and scripts, and run again",
                    difference));
  }
  for (size_t i = 0; i < job.inputs.size(); ++i) job.inputs[i].path = input_paths.at(i);
  return job;
}

void Round::WriteBytes(std::string_view note, std::string_view bytes) const {
  const fs::path staged = folder_ / (NewIdentity() + ".staged");
  File(staged, O_WRONLY | O_CREAT | O_EXCL).Write(NumericKey(Hash64(bytes)).append(bytes));
  fs::rename(staged, folder_ / note);
}

std::string Round::ReadBytes(std::string_view note) const {
  std::string bytes = File(folder_ / note, O_RDONLY).ReadAll();
  const std::string hash = bytes.substr(0, sizeof(uint64_t));
  bytes.erase(0, hash.size());
  if (hash != NumericKey(Hash64(bytes))) {
    throw Error(Printable((folder_ / note).string()) +
                " does not hold what was written to it; check the file system, and run again");
  }
  return bytes;
}

}  // namespace refold
