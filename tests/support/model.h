#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/history.h"

// What the models share. They use none of refold's own code. Their numbers are whole hundredths.
namespace refold::model {

std::string Word(Random& random);
int64_t Amount(Random& random);
// With both places, as in an input: "1.50".
std::string WriteHundredths(int64_t hundredths);
// As in a result: "1.5".
std::string PrintHundredths(int64_t hundredths);
std::string PrintRatio(int64_t over, int64_t under);
std::string Replaced(std::string text, std::string_view from, std::string_view to);

// What one record means, whatever its format. Empty text is null.
struct Fact {
  std::string key;
  std::string tag;
  std::optional<int64_t> amount;
  std::string file;
};
using Facts = std::vector<Fact>;

// A record as a file has it, and what it means, so that no model has to parse.
struct Written {
  std::string text;
  Facts facts;
  std::vector<std::string> counters;  // that it adds one to; ModelJob::kSkipped if it is bad
};

// A job whose `answer` gets the facts of today's files in input order.
ModelJob JobOverFacts(std::string name, std::string spec,
                      std::function<Written(Random&, const std::string& kind)> write,
                      std::function<std::string(const Facts&)> answer);

std::vector<ModelJob> FormatJobs();
std::vector<ModelJob> JoinAndChainJobs();
// Those and ModelJobs: every format and built-in reducer.
std::vector<ModelJob> EveryJob();

}  // namespace refold::model
