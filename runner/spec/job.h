#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "refold/mapper.h"
#include "refold/options.h"
#include "refold/reducer.h"

namespace refold {

struct Job;

using Fingerprint = std::map<std::string, std::string>;

// How an input's text becomes records.
struct FormatSpec {
  enum class Type : uint8_t { kText, kCsv, kTsv, kJsonl, kRegex, kAccessLog, kUpstream };
  enum class TotalRows : uint8_t { kFail, kIgnore, kRead };

  Type type = Type::kText;
  std::string delimiter;  // empty: the format's own
  bool header = false;
  std::optional<uint64_t> skip_rows;
  bool pad_short_rows = false;  // with nulls, instead of refusing them
  TotalRows total_rows = TotalRows::kFail;
  std::optional<char> decimal;
  std::vector<std::string> null_values = {""};
  std::string pattern;
  bool ignore_unmatched = false;
  std::string each;
  std::vector<std::string> upstream_columns;
  // For scripts: text passes on blank lines, and bytes that are not UTF-8.
  bool raw_lines = false;
  std::string place;  // in the spec, for errors
};

// What one thread needs to map one input.
struct MapperInstance {
  std::unique_ptr<Mapper> mapper;
  // By column; null where the column takes the emitted value.
  std::vector<std::unique_ptr<ColumnReader>> readers;
  FieldList fields;
};

struct InputSpec {
  std::string name;
  std::filesystem::path path;  // a file, a folder or a glob; empty if `upstream` is set
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  std::shared_ptr<const Job> upstream;
  FormatSpec format;
  std::string encoding = "utf-8";
  bool append_only = false;
  MapperTraits mapper;
  std::function<MapperInstance()> new_mapper;
};

struct OutputSpec {
  enum class Format : uint8_t { kTsv, kCsv, kJsonl };
  struct SortKey {
    size_t column = 0;  // in the reducer's header
    bool descending = false;
  };

  std::filesystem::path path;  // empty for none
  bool to_stdout = false;
  Format format = Format::kTsv;
  bool header = false;
  bool escape_formulas = true;
  std::optional<unsigned> decimals;
  // Null keeps every row. See MakeRowFilter.
  std::function<bool(std::span<const Value> cells, char decimal_mark)> where;
  std::vector<SortKey> sort_by;
  std::optional<uint64_t> limit;
  // Changes whenever one of the above that shapes the file does.
  std::string fingerprint;
};

struct WatchSpec {
  std::chrono::milliseconds debounce{2};
  std::chrono::milliseconds rescan{60'000};
  std::optional<std::chrono::milliseconds> poll;
  std::chrono::milliseconds output_interval{1000};
};

// A checked spec, ready to run. It never changes, and threads share it.
struct Job {
  std::string name;
  std::filesystem::path spec_path;
  std::filesystem::path state;
  // The state and output that the spec itself names. Overridden or not, they are never input.
  std::vector<std::filesystem::path> own_paths;
  std::vector<InputSpec> inputs;
  bool skip_bad_records = false;
  ReducerTraits reducer;
  std::function<std::unique_ptr<Reducer>()> new_reducer;
  OutputSpec output;
  WatchSpec watch;
  // Everything but the input files that affects results, by setting: "mapper.lowercase" → "true".
  // If it differs from the stored one, the job is rebuilt. It holds no absolute path.
  Fingerprint fingerprint;
  std::vector<std::filesystem::path> depends_on;  // the files whose bytes are in it
  std::string definition;                         // see definition.h

  // Of the results.
  const std::vector<FieldInfo>& key() const {
    return reducer.key.empty() ? inputs.front().mapper.key : reducer.key;
  }
};

}  // namespace refold
