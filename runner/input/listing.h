#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "runner/spec/job.h"
#include "storage/base/file.h"

namespace refold {

struct ListedFile {
  std::string path;  // below the root
  FileStat stat;
};

// Something below the root that could not be looked at. What it held must not count as deleted.
struct UnreadablePath {
  std::string path;     // below the root
  std::string problem;  // the cause and the fix
};

struct Listing {
  // The folder itself, a file's folder, or the part of a glob before its first wildcard.
  std::filesystem::path root;
  // Absent if the root, or the one file that the input names, is missing.
  std::optional<uint64_t> device;
  std::vector<ListedFile> files;     // sorted bytewise by path
  std::vector<std::string> folders;  // those entered, below the root; "" is the root
  std::vector<UnreadablePath> unreadable;
  std::vector<std::string> notices;
  // The job's output, if it exists and would be among the files were it not the output.
  bool covers_output = false;
  // False if the folders never stood still. A file may then be listed where it was a moment ago.
  bool settled = true;
};

struct ListingLimits {
  size_t threads = 1;
  // Is told how many files there are at least, and their paths' bytes. It throws if too many.
  std::function<void(uint64_t files, uint64_t path_bytes)> check = [](uint64_t, uint64_t) {};
};

// The files of one input, as of one moment: a file renamed meanwhile is neither lost nor doubled.
Listing ListInput(const Job& job, const InputSpec& input, const ListingLimits& limits = {});

// Listing::root, without listing.
std::filesystem::path RootOf(const InputSpec& input);

}  // namespace refold
