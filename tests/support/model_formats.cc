// Models of the formats, each with another reducer and another shape of output.

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "tests/support/model.h"

namespace refold::model {
namespace {

Fact NewFact(Random& random, const std::vector<std::string>& tags) {
  Fact fact{Word(random), random.Pick(tags)};
  if (!random.OneIn(4)) fact.amount = Amount(random);
  return fact;
}

std::string AmountOr(const Fact& fact, const std::string& null) {
  return fact.amount ? WriteHundredths(*fact.amount) : null;
}

std::map<std::string, Facts> GroupBy(const Facts& facts, std::string Fact::*field) {
  std::map<std::string, Facts> groups;
  for (const Fact& fact : facts) groups[fact.*field].push_back(fact);
  return groups;
}

std::vector<int64_t> SortedAmounts(const Facts& facts) {
  std::vector<int64_t> amounts;
  for (const Fact& fact : facts) {
    if (fact.amount) amounts.push_back(*fact.amount);
  }
  std::ranges::sort(amounts);
  return amounts;
}

int64_t Total(const std::vector<int64_t>& amounts) {
  return std::accumulate(amounts.begin(), amounts.end(), int64_t{0});
}

std::string CsvCell(const std::string& text) {
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  return '"' + Replaced(text, "\"", "\"\"") + '"';
}

// The cells from sum(amount) to p90(amount).
std::string Statistics(const std::vector<int64_t>& amounts) {
  if (amounts.empty()) return "\t\t\t\t\t";
  const size_t count = amounts.size();
  const int64_t middle_two = amounts[(count - 1) / 2] + amounts[count / 2];
  const std::string median =
      middle_two % 2 == 0 ? PrintHundredths(middle_two / 2) : PrintRatio(middle_two, 200);
  return fmt::format("{}\t{}\t{}\t{}\t{}\t{}", PrintHundredths(Total(amounts)),
                     PrintRatio(Total(amounts), 100 * std::ssize(amounts)),
                     PrintHundredths(amounts.front()), PrintHundredths(amounts.back()), median,
                     PrintHundredths(amounts[(count * 9 + 9) / 10 - 1]));
}

std::string EveryAggregate(const Facts& facts) {
  std::string text;
  for (const auto& [tag, group] : GroupBy(facts, &Fact::tag)) {
    const std::vector<int64_t> amounts = SortedAmounts(group);
    const std::map<std::string, Facts> keys = GroupBy(group, &Fact::key);
    const int64_t negative = std::ranges::lower_bound(amounts, 0) - amounts.begin();
    text += fmt::format("{}\t{}\t{}\t{}\t{}\t{}\t{}\n",
                        Replaced(Replaced(tag, "\n", "\\n"), "\r", "\\r"), group.size(),
                        amounts.size(), Statistics(amounts), keys.size(), keys.rbegin()->first,
                        PrintRatio(negative, std::ssize(group)));
  }
  return text;
}

// Files of the kind "excel" have a title, semicolons, decimal commas and another column order.
ModelJob CsvAggregate() {
  const auto write = [](Random& random, const std::string& kind) {
    Fact fact =
        NewFact(random, {"", "plain", "a,b", "say \"x\"", "two\nlines", "\r\n\"\n\nw1,x,1\n",
                         std::string(150, 'x') + "\n" + std::string(300, 'y') + "\nz"});
    if (random.OneIn(3)) fact.tag += std::to_string(random.Below(12));
    const std::string tag = CsvCell(fact.tag);
    const std::string amount = AmountOr(fact, "");
    return Written{kind == "excel" ? Replaced(amount, ".", ",") + ';' + fact.key + ';' + tag
                                   : fact.key + ',' + tag + ',' + amount,
                   {fact}};
  };
  ModelJob job = JobOverFacts("csv_aggregate", R"(
input: {path: in, format: csv}
mapper: {type: fields, key: tag}
reducer:
  type: aggregate
  columns: [count, count(amount), sum(amount), avg(amount), min(amount), max(amount),
            median(amount), p90(amount), count_distinct(key), {of: max(key), as: text},
            {name: refunds, of: share, where: {amount: {lt: 0}}}]
output: out.tsv)",
                              write, EveryAggregate);
  job.kinds = {"plain", "excel"};
  job.headers = {{"plain", "key,tag,amount\n"}, {"excel", "Sales\r\n\r\nAmount; KEY ;Tag\r\n"}};
  return job;
}

ModelJob GbkTsvTally() {
  const auto write = [](Random& random, const std::string&) {
    if (random.OneIn(12)) return Written{"short", {}, {ModelJob::kSkipped, "LINESKIP"}};
    const Fact fact = NewFact(random, {"誠", "誠", "名字", ""});
    return Written{fact.key + '\t' + fact.tag, fact.tag == "誠" ? Facts{fact} : Facts()};
  };
  const auto answer = [](const Facts& facts) {
    std::string text;
    for (const auto& [key, group] : GroupBy(facts, &Fact::key)) {
      text += key + '\t';
      for (const auto& [file, found] : GroupBy(group, &Fact::file)) {
        text += fmt::format("{}:{};", file, found.size());
      }
      text.back() = '\n';
    }
    return text;
  };
  ModelJob job = JobOverFacts("gbk_tsv_tally", R"(
input: {path: in, format: tsv, encoding: gbk}
mapper: {type: fields, key: 名字, value: $file, where: {tag: 誠}}
reducer: tally
on_bad_record: skip
output: out.tsv)",
                              write, answer);
  job.headers = {{"f", "名字\ttag\n"}};
  job.encoding = {{"名", "\xC3\xFB"}, {"字", "\xD7\xD6"}, {"é", "\xA8\xA6"}, {"誠", "\xD5\\"}};
  return job;
}

// Without the median's bag, so that each segment keeps only its extremes.
std::string ExtremesAsJson(const Facts& facts) {
  const auto rounded = [](int64_t amount) {
    const int64_t tenths = (std::abs(amount) + 5) / 10;
    return fmt::format("{}{}.{}", amount < 0 && tenths > 0 ? "-" : "", tenths / 10, tenths % 10);
  };
  std::string text;
  for (const auto& [key, same_key] : GroupBy(facts, &Fact::key)) {
    for (const auto& [tag, group] : GroupBy(same_key, &Fact::tag)) {
      const std::vector<int64_t> amounts = SortedAmounts(group);
      text += fmt::format("{{\"who\":\"{}\",\"sku\":{},\"low\":{},\"high\":{}}}\n",
                          Replaced(key, "\x01", "\\u0001"), tag.empty() ? "null" : '"' + tag + '"',
                          amounts.empty() ? "null" : rounded(amounts.front()),
                          amounts.empty() ? "null" : rounded(amounts.back()));
    }
  }
  return text;
}

ModelJob JsonlEach() {
  const auto write = [](Random& random, const std::string&) {
    if (random.OneIn(15)) return Written{R"({"items":[{"sku":"a"},)", {}, {ModelJob::kSkipped}};
    const std::string key = Word(random);
    Written written;
    for (size_t left = random.Below(4); left > 0; --left) {
      Fact& fact = written.facts.emplace_back(NewFact(random, {"", "a", "b"}));
      fact.key = key;
      written.text += fmt::format(R"({{{}"price":{{"net":{}}}}}{})",
                                  fact.tag.empty() ? "" : R"("sku":")" + fact.tag + "\",",
                                  AmountOr(fact, "null"), left > 1 ? "," : "");
    }
    written.text = fmt::format(R"({{"items":[{}],"id":"{}"}})", written.text,
                               Replaced(key, "\x01", "\\u0001"));
    return written;
  };
  return JobOverFacts("jsonl_each", R"(
input: {path: in, format: jsonl, each: items}
mapper: {type: fields, key: [{field: $.id, name: who}, sku]}
reducer: {type: aggregate, columns: [{name: low, of: min(price.net)}, {name: high, of: max(price.net)}]}
on_bad_record: skip
output: {path: out.tsv, format: jsonl, decimals: 1})",
                      write, ExtremesAsJson);
}

ModelJob RegexTopSums() {
  const auto write = [](Random& random, const std::string&) {
    if (random.OneIn(10)) return Written{"restarted"};
    if (random.OneIn(10)) return Written{"user=hot paid=n/a", {}, {ModelJob::kSkipped}};
    const Fact fact{Word(random), "", Amount(random)};
    return Written{"INFO user=" + fact.key + " paid=" + AmountOr(fact, "") + " ok", {fact}};
  };
  const auto answer = [](const Facts& facts) {
    std::set<std::pair<int64_t, std::string>> rows;
    for (const auto& [key, group] : GroupBy(facts, &Fact::key)) {
      if (const int64_t sum = Total(SortedAmounts(group)); sum < 300) rows.emplace(-sum, key);
    }
    while (rows.size() > 25) rows.erase(*rows.rbegin());
    std::string text = "user,sum\n";
    for (const auto& [negated, key] : rows) text += key + ',' + PrintHundredths(-negated) + '\n';
    return text;
  };
  return JobOverFacts("regex_top_sums", R"(
input: {path: in, format: regex, pattern: 'user=(?P<user>\S+) paid=(?P<paid>\S+)', unmatched: ignore}
mapper: {type: fields, key: user, value: paid}
reducer: sum
on_bad_record: skip
output: {path: out.tsv, format: csv, where: {sum: {lt: 3}}, sort_by: -sum, limit: 25})",
                      write, answer);
}

// Times are logged an hour ahead of UTC, and reported two hours ahead.
ModelJob AccessLogBuckets() {
  const auto write = [](Random& random, const std::string&) {
    const size_t minute = random.Below(300);
    const std::string method = random.Pick({"GET", "GET", "POST", "HEAD"});
    Fact fact{
        fmt::format("2024-03-01T{:02}:{:02}:00+02:00", 1 + minute / 60, minute % 60 / 15 * 15),
        fmt::format("10.0.0.{}", random.Below(9))};
    if (!random.OneIn(3)) fact.amount = 100 * random.Below(5000);
    return Written{
        fmt::format(R"({} - - [01/Mar/2024:{:02}:{:02}:59 +0100] "{} /a?b HTTP/1.1" 200 {}{})",
                    fact.tag, minute / 60, minute % 60, method,
                    fact.amount ? PrintHundredths(*fact.amount) : "-",
                    random.Pick({"", R"( "-" "curl/8")", R"( "-" "cut o)"})),
        method == "HEAD" ? Facts() : Facts{fact}};
  };
  const auto answer = [](const Facts& facts) {
    std::string text;
    for (const auto& [start, group] : GroupBy(facts, &Fact::key)) {
      const std::vector<int64_t> bytes = SortedAmounts(group);
      text += fmt::format(
          "{}\t{}\t{}\t{}\n", start, group.size(), GroupBy(group, &Fact::tag).size(),
          bytes.empty() ? "" : PrintHundredths(bytes[(bytes.size() * 95 + 99) / 100 - 1]));
    }
    return text;
  };
  return JobOverFacts("access_log_buckets", R"(
input: {path: in, format: access_log}
mapper: {type: fields, key: {field: time, every: 15m, timezone: "+02:00"}, where: {method: [GET, POST]}}
reducer: {type: aggregate, columns: [count, count_distinct(ip), p95(bytes)]}
output: out.tsv)",
                      write, answer);
}

// The cells are so long that they come in pieces, and what needs quoting may be in any of them.
ModelJob LongCells(const std::string& name, const std::string& output,
                   std::string (*print)(const std::map<std::string, std::string>& cells)) {
  const auto write = [](Random& random, const std::string&) {
    Fact fact{random.Pick({"a", "a", "a", "b", "c"}), random.OneIn(40) ? "\"q,\\" : "é"};
    if (random.OneIn(8)) fact.tag += std::string(random.Below(9000), 'x');
    return Written{fact.key + ' ' + fact.tag, {fact}};
  };
  const auto answer = [print](const Facts& facts) {
    std::map<std::string, std::string> cells;
    for (const Fact& fact : facts) cells[fact.key] += fact.tag + '|';
    return print(cells);
  };
  return JobOverFacts(name,
                      "input: in\nmapper: {type: fields, key: 1, value: 2}\n"
                      "reducer: {type: concat, terminator: '|'}\noutput: " +
                          output,
                      write, answer);
}

std::string CellsAsCsv(const std::map<std::string, std::string>& cells) {
  std::string text;
  for (const auto& [key, cell] : cells) text += key + ',' + CsvCell(cell) + '\n';
  return text;
}

std::string CellsAsJsonDescending(const std::map<std::string, std::string>& cells) {
  std::string text;
  for (const auto& [key, cell] : cells) {
    text.insert(0, fmt::format("{{\"key\":\"{}\",\"concat\":\"{}\"}}\n", key,
                               Replaced(Replaced(cell, "\\", "\\\\"), "\"", "\\\"")));
  }
  return text;
}

}  // namespace

std::vector<ModelJob> FormatJobs() {
  return {CsvAggregate(),
          GbkTsvTally(),
          JsonlEach(),
          RegexTopSums(),
          AccessLogBuckets(),
          LongCells("long_csv", "{path: out.tsv, format: csv, header: false}", CellsAsCsv),
          LongCells("long_jsonl", "{path: out.tsv, format: jsonl, sort_by: -key}",
                    CellsAsJsonDescending)};
}

}  // namespace refold::model
