#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "runner/spec/job.h"

namespace refold {

// Reads a spec's `output`, for a result with the columns `header`. A `destination` replaces its
// path; "-" is stdout, which gets what the file would have held.
OutputSpec ParseOutput(const Options& output, const Options& destination,
                       const std::filesystem::path& folder, const std::vector<std::string>& header);

// The flags of a query such as `scan`.
struct QueryShape {
  std::vector<std::string> sort_by;  // each is a column, or several with commas: "-count,key"
  std::optional<std::string> format;
  std::optional<uint64_t> limit;
  std::optional<std::string> file;  // its extension picks the default format
};

// Every row, in key order, as tsv on stdout, unless `shape` says otherwise. Of the job's own output
// it keeps only how cells are written. Throws a usage Error that names the wrong flag.
OutputSpec QueryOutput(const Job& job, const QueryShape& shape);

}  // namespace refold
