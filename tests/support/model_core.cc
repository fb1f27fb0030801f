// Models of the six core jobs and their close kin.

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "tests/support/model.h"

namespace refold::model {
namespace {

using Fields = std::vector<std::string>;

Fields Split(const std::string& text, char delimiter) {
  Fields fields;
  std::istringstream stream(text + delimiter);
  for (std::string field; std::getline(stream, field, delimiter);) fields.push_back(field);
  return fields;
}

std::string Number(Random& random) { return WriteHundredths(Amount(random)); }

int64_t Hundredths(std::string number) {
  std::erase(number, '.');
  return std::stoll(number);
}

// Groups field 2 by field 1, in input order, and prints a row per group.
auto PerKey(std::string (*row)(const Fields& values)) {
  return [row](const Records& files) {
    std::map<std::string, Fields> groups;
    for (const auto& [path, records] : files) {
      for (const std::string& record : records) {
        groups[Split(record, ' ')[0]].push_back(Split(record, ' ')[1]);
      }
    }
    std::string text;
    for (const auto& [key, values] : groups) text += key + '\t' + row(values) + '\n';
    return text;
  };
}

std::vector<int64_t> Sorted(const Fields& numbers) {
  std::vector<int64_t> sorted;
  for (const std::string& number : numbers) sorted.push_back(Hundredths(number));
  std::ranges::sort(sorted);
  return sorted;
}

int64_t Total(const Fields& numbers) {
  int64_t total = 0;
  for (const std::string& number : numbers) total += Hundredths(number);
  return total;
}

Fields All(const Records& files) {
  Fields all;
  for (const auto& [path, records] : files) all.insert(all.end(), records.begin(), records.end());
  return all;
}

std::string WordCounts(const Records& files) {
  std::map<std::string, int> counts;
  for (const std::string& record : All(files)) {
    for (const std::string& word : Split(record, ' ')) ++counts[word];
  }
  std::string text;
  for (const auto& [word, count] : counts) text += fmt::format("{}\t{}\n", word, count);
  return text;
}

std::string DistinctLines(const Records& files) {
  const Fields all = All(files);
  std::string text;
  for (const std::string& line : std::set(all.begin(), all.end())) text += line + '\n';
  return text;
}

auto Ranks(bool descending) {
  return [descending](const Records& files) {
    std::vector<int64_t> numbers = Sorted(All(files));
    if (descending) std::ranges::reverse(numbers);
    std::string text;
    for (size_t i = 0; i < numbers.size(); ++i) {
      text += fmt::format("{}\t{}\n", i + 1, PrintHundredths(numbers[i]));
    }
    return text;
  };
}

std::string CellEvent(Random& random, const std::string& kind) {
  const std::string time =
      fmt::format("2012-09-{} {:02}:{:02}:{:02}", random.OneIn(10) ? 13 : 12, 7 + random.Below(4),
                  random.Below(12) * 5, random.Below(2) * 7);
  const std::string start = fmt::format("46{}\t86\t", random.Below(6));
  const std::string cell = fmt::format("c{}\t", random.Below(4));
  return kind == "POS" ? start + "1\t" + cell + time : start + cell + time + "\turl";
}

std::string DwellTimes(const Records& files) {
  std::map<std::pair<std::string, int>, std::map<int, std::string>> events;
  for (const auto& [path, records] : files) {
    const size_t cell = path.find("POS") != std::string::npos ? 3 : 2;
    for (const std::string& record : records) {
      const Fields fields = Split(record, '\t');
      const Fields clock = Split(fields[cell + 1].substr(11), ':');
      const int second =
          std::stoi(clock[0]) * 3600 + std::stoi(clock[1]) * 60 + std::stoi(clock[2]);
      if (fields[cell + 1].starts_with("2012-09-12"))
        events[{fields[0], second < 9 * 3600 ? 9 : 12}][second] = fields[cell];
    }
  }
  std::string text;
  for (const auto& [key, cells] : events) {
    std::map<std::string, int> seconds;
    for (auto event = cells.begin(); event != cells.end(); ++event) {
      const int gap =
          (std::next(event) == cells.end() ? key.second * 3600 : std::next(event)->first) -
          event->first;
      if (gap <= 3600) seconds[event->second] += gap;
    }
    for (const auto& [cell, total] : seconds) {
      text += fmt::format("{}|{}|{}|{}\n", key.first, cell, key.second == 9 ? "00-09" : "09-12",
                          PrintRatio(total, 60));
    }
  }
  return text;
}

std::string Spec(std::string_view mapper, std::string_view reducer) {
  return fmt::format("input: in\nmapper: {}\nreducer: {}\noutput: out.tsv\n", mapper, reducer);
}

std::vector<ModelJob> CoreJobs() {
  const auto words = [](Random& random, const std::string&) {
    return Word(random) + ' ' + Word(random);
  };
  const auto scores = [](Random& random, const std::string&) {
    return Word(random) + ' ' + Number(random);
  };
  const auto numbers = [](Random& random, const std::string&) { return Number(random); };
  const std::string pair = "{type: fields, key: 1, value: 2}";
  return {
      {"wordcount", Spec("words", "count"), words, WordCounts},
      {"dedupe", Spec("lines", "distinct"), words, DistinctLines},
      {"sort", Spec("{type: lines, as: number}", "rank"), numbers, Ranks(false)},
      {"descending", Spec("{type: lines, as: number}", "{type: rank, order: descending}"), numbers,
       Ranks(true)},
      {"callers", Spec(pair, "{type: concat, terminator: '|'}"), words,
       PerKey([](const Fields& values) {
         std::string text;
         for (const std::string& value : values) text += value + '|';
         return text;
       })},
      {"average", Spec(pair, "average"), scores, PerKey([](const Fields& values) {
         return PrintRatio(Total(values), 100 * std::ssize(values));
       })},
      {"sum", Spec(pair, "sum"), scores,
       PerKey([](const Fields& values) { return PrintHundredths(Total(values)); })},
      {"min", Spec(pair, "min"), scores,
       PerKey([](const Fields& values) { return PrintHundredths(Sorted(values).front()); })},
      {"max", Spec(pair, "max"), scores,
       PerKey([](const Fields& values) { return PrintHundredths(Sorted(values).back()); })},
      {"dwell",
       Spec("{type: cell_events, timepoints: 09-12, date: 2012-09-12}", "dwell_time"),
       CellEvent,
       DwellTimes,
       {"POS", "NET"}},
  };
}

}  // namespace
}  // namespace refold::model

std::vector<refold::ModelJob> refold::ModelJobs() { return model::CoreJobs(); }
