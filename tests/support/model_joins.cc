// Models of joins, and of jobs that read other jobs.

#include <fmt/core.h>

#include <set>

#include "tests/support/model.h"

namespace refold::model {
namespace {

// A payment from `key` to `tag`. Either may be null.
Written Payment(Random& random, const std::string& /*kind*/) {
  const auto person = [&] {
    return random.OneIn(20) ? "" : fmt::format("p{}", random.Below(random.OneIn(4) ? 4 : 90));
  };
  const Fact fact{person(), person(), Amount(random)};
  return {fact.key + ',' + fact.tag + ',' + WriteHundredths(fact.amount.value_or(0)), {fact}};
}

// Every file is in both inputs: what each person got, joined with what they paid.
std::string JoinSpec(const std::string& how) {
  return R"(
input:
- {path: in, format: csv, header: false, mapper: {type: fields, key: 2, value: {field: 1, name: from}}}
- {path: in, format: csv, header: false, mapper: {type: fields, key: 1, value: {field: 3, name: paid}}}
reducer: {type: join, how: )" +
         how + "}\n";
}

struct Pair {
  std::string key;
  std::string from;
  std::optional<int64_t> paid;
};

std::vector<Pair> Join(const Facts& facts, const std::string& how) {
  std::map<std::string, std::pair<Facts, Facts>> sides;
  for (const Fact& fact : facts) {
    sides[fact.tag].first.push_back(fact);
    sides[fact.key].second.push_back(fact);
  }
  std::vector<Pair> pairs;
  for (const auto& [key, both] : sides) {
    const auto& [lefts, rights] = both;
    const bool match = !key.empty() && !lefts.empty() && !rights.empty();
    for (const Fact& left : lefts) {
      if (!match && how != "inner") pairs.push_back({key, left.key});
      for (size_t i = 0; match && i < rights.size(); ++i) {
        pairs.push_back({key, left.key, rights[i].amount});
      }
    }
    if (match || how != "full") continue;
    for (const Fact& right : rights) pairs.push_back({key, "", right.amount});
  }
  return pairs;
}

ModelJob JoinJob(const std::string& how) {
  return JobOverFacts(how + "_join", JoinSpec(how) + "output: out.tsv", Payment,
                      [how](const Facts& facts) {
                        std::string text;
                        for (const Pair& pair : Join(facts, how)) {
                          text += fmt::format("{}\t{}\t{}\n", pair.key, pair.from,
                                              pair.paid ? WriteHundredths(*pair.paid) : "");
                        }
                        return text;
                      });
}

ModelJob JoinThenAggregate() {
  const auto answer = [](const Facts& facts) {
    std::map<std::string, std::vector<Pair>> groups;
    for (const Pair& pair : Join(facts, "left")) groups[pair.from].push_back(pair);
    std::string text;
    for (const auto& [from, pairs] : groups) {
      std::optional<int64_t> sum;
      std::set<std::string> keys;
      for (const Pair& pair : pairs) {
        if (pair.paid) sum = sum.value_or(0) + *pair.paid;
        if (!pair.key.empty()) keys.insert(pair.key);
      }
      text += fmt::format("{}\t{}\t{}\t{}\n", from, pairs.size(), sum ? PrintHundredths(*sum) : "",
                          keys.size());
    }
    return text;
  };
  ModelJob job = JobOverFacts("join_then_aggregate", R"(
input: {job: join.yaml}
mapper: {type: fields, key: from}
reducer: {type: aggregate, columns: [count, sum(paid), count_distinct(key)]}
output: out.tsv)",
                              Payment, answer);
  job.other_specs = {{"join.yaml", JoinSpec("left")}};
  return job;
}

// Counts words, lists the words of each count, and then those lists by its last digit. Both
// lists show whether rows arrive in the order of the job before.
ModelJob TwoLevelsOfLists() {
  const auto write = [](Random& random, const std::string&) {
    const std::string word = Word(random) + (random.OneIn(9) ? "\\n" : "");
    return Written{word, {{word}}};
  };
  const auto answer = [](const Facts& facts) {
    std::map<std::string, int> counts;
    for (const Fact& fact : facts) ++counts[fact.key];
    std::map<int, std::string> words;
    for (const auto& [word, count] : counts) words[count] += word + '+';
    std::map<int, std::string> lists;
    for (const auto& [count, list] : words) lists[count % 10] += list + '|';
    std::string text;
    for (const auto& [digit, list] : lists) text += fmt::format("{}\t{}\n", digit, list);
    return text;
  };
  ModelJob job = JobOverFacts("two_levels_of_lists", R"(
input: {job: lists.yaml}
mapper: {type: fields, key: {field: count, extract: '.$'}, value: 2}
reducer: {type: concat, terminator: '|'}
output: out.tsv)",
                              write, answer);
  job.other_specs = {{"counts.yaml", "input: in\nmapper: words\nreducer: count"}, {"lists.yaml", R"(
input: {job: counts.yaml}
mapper: {type: fields, key: {field: count, as: number}, value: key}
reducer: {type: concat, terminator: +})"}};
  return job;
}

}  // namespace

std::vector<ModelJob> JoinAndChainJobs() {
  return {JoinJob("inner"), JoinJob("left"), JoinJob("full"), JoinThenAggregate(),
          TwoLevelsOfLists()};
}

}  // namespace refold::model
