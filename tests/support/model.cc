#include "tests/support/model.h"

#include <fmt/core.h>

#include <memory>

namespace refold::model {

std::string Word(Random& random) {
  if (random.OneIn(3)) return "hot";
  if (random.OneIn(10)) {
    return random.Pick({"名字", "a-long-prefix-that-many-keys-share/", "é", "\x01"}) +
           std::to_string(random.Below(5));
  }
  return "w" + std::to_string(random.Below(random.OneIn(2) ? 8 : 150));
}

int64_t Amount(Random& random) {
  const size_t whole = random.Below(random.OneIn(2) ? 4 : 900);
  const size_t quarters = random.Below(4);
  const auto amount = static_cast<int64_t>(whole * 100 + quarters * 25 + random.Below(2));
  return random.OneIn(3) ? -amount : amount;
}

std::string WriteHundredths(int64_t hundredths) {
  return fmt::format("{}{}.{:02}", hundredths < 0 ? "-" : "", std::abs(hundredths) / 100,
                     std::abs(hundredths) % 100);
}

std::string PrintHundredths(int64_t hundredths) {
  std::string text = WriteHundredths(hundredths);
  text.erase(text.find_last_not_of('0') + 1);
  return text.ends_with('.') ? text.substr(0, text.size() - 1) : text;
}

std::string PrintRatio(int64_t over, int64_t under) {
  const std::string text =
      fmt::format("{}", static_cast<double>(over) / static_cast<double>(under));
  return text.find('.') == std::string::npos ? text + ".0" : text;
}

std::string Replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

ModelJob JobOverFacts(std::string name, std::string spec,
                      std::function<Written(Random&, const std::string& kind)> write,
                      std::function<std::string(const Facts&)> answer) {
  const auto meanings = std::make_shared<std::map<std::string, Written>>();
  ModelJob job{std::move(name), std::move(spec)};
  job.record = [meanings, write = std::move(write)](Random& random, const std::string& kind) {
    const Written written = write(random, kind);
    return meanings->emplace(written.text, written).first->first;
  };
  job.answer = [meanings, answer = std::move(answer)](const Records& files) {
    Facts facts;
    for (const auto& [path, records] : files) {
      for (const std::string& record : records) {
        for (const Fact& fact : meanings->at(record).facts) facts.emplace_back(fact).file = path;
      }
    }
    return answer(facts);
  };
  job.counters_of = [meanings](const std::string& record) { return meanings->at(record).counters; };
  return job;
}

std::vector<ModelJob> EveryJob() {
  std::vector<ModelJob> jobs;
  for (const auto topic : {ModelJobs, FormatJobs, JoinAndChainJobs}) {
    for (ModelJob& job : topic()) jobs.push_back(std::move(job));
  }
  return jobs;
}

}  // namespace refold::model
