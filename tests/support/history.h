#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "tests/support/temp_folder.h"

namespace refold {

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  size_t Below(size_t limit) { return engine_() % limit; }
  bool OneIn(size_t chances) { return Below(chances) == 0; }
  template <typename T>
  T Pick(const std::vector<T>& choices) {
    return choices[Below(choices.size())];
  }
  std::string Pick(const std::vector<std::string>& choices) { return Pick<std::string>(choices); }

 private:
  std::mt19937_64 engine_;
};

// The records of each file, by its path below in/, so in input order.
using Records = std::map<std::string, std::vector<std::string>>;

// A job, a way to make input for it, and its answer worked out naively.
struct ModelJob {
  // Stands among the counters for the number of bad records.
  static constexpr const char* kSkipped = "(skipped)";

  std::string name;
  std::string spec;  // reads in/
  // A record without its ending, for a file whose name starts with `kind`.
  std::function<std::string(Random&, const std::string& kind)> record;
  std::function<std::string(const Records&)> answer;
  std::vector<std::string> kinds = {"f"};
  std::map<std::string, std::string> headers;      // by kind, with their endings
  std::map<std::string, std::string> other_specs;  // by file name
  std::map<std::string, std::string> encoding;     // the bytes of characters, where not UTF-8
  // The counters that a record adds one to. Null if they are not modelled.
  std::function<std::vector<std::string>(const std::string& record)> counters_of;
};

// Jobs over plain text, each with one input and one state. model.h has more.
std::vector<ModelJob> ModelJobs();

// Does to the files in a folder's in/ what people and programs do, at random.
class History {
 public:
  History(const TempFolder& folder, const ModelJob& job, uint64_t seed);

  // Returns what it did.
  std::string Step();
  std::string Answer() const;
  std::map<std::string, int64_t, std::less<>> Counts() const;

 private:
  struct Line {
    std::string record;  // empty for a blank line
    std::string ending;
  };
  struct Text {
    std::string kind;
    std::vector<Line> lines;
    bool last_has_ending = true;
  };

  std::string NewName(const std::string& kind);
  std::vector<Line> NewLines(const std::string& kind, size_t most);
  std::string Bytes(const Text& text) const;
  void Save(const std::string& name, const Text& text);
  void Append(const std::string& name);
  void Edit(const std::string& name);
  void Move(const std::string& name);
  void Compress(const std::string& name);

  const TempFolder& folder_;
  const ModelJob& job_;
  Random random_;
  std::map<std::string, Text> files_;
  size_t names_made_ = 0;
};

}  // namespace refold
