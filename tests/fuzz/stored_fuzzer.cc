// Fuzz targets for what the state holds. Any bytes either decode or are reported as damage, and
// what was encoded decodes to itself.
#include <algorithm>
#include <tuple>

#include "refold/error.h"
#include "refold/key.h"
#include "refold/rows.h"
#include "runner/daemon/catch_up.h"
#include "runner/output/row_assembler.h"
#include "runner/output/row_formatter.h"
#include "runner/shards/map_task.h"
#include "runner/shards/shard_task.h"
#include "storage/base/archive.h"
#include "storage/feed.h"
#include "storage/merger.h"
#include "storage/state_folder.h"
#include "storage/stream_rows.h"
#include "tests/fuzz/targets.h"

namespace refold {
namespace {

void DecodePage(std::string_view page) {
  PageCursor cursor;
  for (cursor.Open(page); cursor.Next();) {
    if (cursor.entry().is_list()) SegmentOfSubkey(cursor.entry().subkey);
  }
}

void DecodeKey(std::string_view key) {
  RowWriter rows([](std::string_view /*packed*/) {});
  rows.AddKey(key);
  HasNullPart(key);
}

void DecodeSum(std::string_view encoded) {
  Sum sum;
  sum.AddEncoded(encoded, 3);
  sum.DividedBy(7);
  sum.AddEncoded(encoded, -3);
  REFOLD_CHECK(sum.ToString() == "0");
}

void DecodeRows(std::string_view packed) {
  RowAssembler([](std::span<const Value> /*cells*/, std::string_view /*row*/) {}).Add(packed);
}

template <OutputSpec::Format kFormat>
void FormatRows(std::string_view packed) {
  Job job{.inputs = {InputSpec()}, .output = {.format = kFormat, .limit = 1000}};
  job.reducer.header = {"a", "b"};
  RowFormatter formatter(job, job.output, /*positions=*/false, [](Buffer& text) { text.Clear(); });
  formatter.Write(packed);
  formatter.Flush();
}

template <typename Row>
void DecodeRow(std::string_view bytes) {
  const Buffer encoded = archive::Encode(archive::Decode<Row>(bytes));
  REFOLD_CHECK(archive::Encode(archive::Decode<Row>(encoded.view())).view() == encoded.view());
}

void CheckTextKeys(std::string_view bytes, size_t cut) {
  const std::string_view a = bytes.substr(0, cut);
  const std::string_view b = bytes.substr(a.size());
  Key first;
  Key second;
  first.AddText(a).AddText(b);
  second.AddText(b).AddText(a);
  REFOLD_CHECK((first.encoded() <=> second.encoded()) == (a <=> b));
  KeyReader reader(first.encoded());
  Value part;
  REFOLD_CHECK(reader.Next(part) && part.text == a);
  REFOLD_CHECK(reader.Next(part) && part.text == b && !reader.Next(part));
}

// Counts by key, column and bag value.
using Bags = std::map<std::tuple<std::string, uint8_t, std::string>, int64_t>;

WeightedRun RunOf(const Bags& bags, const MergeLimits& limits) {
  return BuildScratchRun(limits.scratch, limits.page_bytes, [&](PageBuilder& pages) {
    for (const auto& [position, count] : bags) {
      const Buffer key(std::get<0>(position));
      const Buffer value(std::get<2>(position));
      pages.Add({key.view(), value.view(), {}, count, std::get<1>(position)});
    }
  });
}

// Runs, cut into pages and batches of any size, merge into what a map gives.
void CheckMerge(std::string_view bytes, size_t size) {
  const MergeLimits limits{
      .batch_bytes = 1 + size * 8, .page_bytes = 1 + size % 64, .scratch = {"", SIZE_MAX}};
  const std::array<int64_t, 3> weights = {1, -1, 2};
  std::array<Bags, 3> parts;
  Bags expected;
  const std::vector<std::string> pieces = Pieces(bytes);
  for (size_t i = 0; i + 1 < pieces.size(); i += 2) {
    const Bags::key_type position(Key().AddText(pieces[i]).encoded(), pieces[i + 1].size() % 3 * 14,
                                  Key().AddText(pieces[i + 1]).encoded());
    ++parts[i % 3][position];
    expected[position] += weights[i % 3];
    if (expected[position] == 0) expected.erase(position);
  }
  std::vector<WeightedRun> runs;
  for (size_t i = 0; i < parts.size(); ++i) {
    runs.emplace_back(RunOf(parts[i], limits)).weight = weights[i];
  }

  const RunSet set(std::move(runs), limits);
  auto next = expected.begin();
  for (Merger merger(set, "", kEndBound); merger.NextBatch();) {
    for (const Entry* entry : merger.entries()) {
      REFOLD_CHECK(next != expected.end() && next->second == entry->count);
      REFOLD_CHECK(next++->first == std::tie(entry->key, entry->column, entry->subkey));
    }
  }
  REFOLD_CHECK(next == expected.end());
}

}  // namespace

ChecksByTarget Targets() {
  ChecksByTarget targets = {
      {"page", {MayRefuse(DecodePage), CheckMerge}},
      {"key", {MayRefuse(DecodeKey), CheckTextKeys}},
      {"sum", {MayRefuse(DecodeSum)}},
      {"rows",
       {MayRefuse(DecodeRows), MayRefuse(FormatRows<OutputSpec::Format::kTsv>),
        MayRefuse(FormatRows<OutputSpec::Format::kCsv>),
        MayRefuse(FormatRows<OutputSpec::Format::kJsonl>)}},
      {"archive",
       {MayRefuse(DecodeRow<Head>), MayRefuse(DecodeRow<FileRow>), MayRefuse(DecodeRow<SegmentRow>),
        MayRefuse(DecodeRow<UpdateRecord>), MayRefuse(DecodeRow<Publication>),
        MayRefuse(DecodeRow<std::vector<PageInfo>>), MayRefuse(DecodeRow<StreamSummary>),
        MayRefuse(DecodeRow<std::vector<StoredRun>>), MayRefuse(DecodeRow<RoundHeader>),
        MayRefuse(DecodeRow<MapTask>), MayRefuse(DecodeRow<MapTaskResult>),
        MayRefuse(DecodeRow<ShardPlan>), MayRefuse(DecodeRow<ShardTaskResult>),
        MayRefuse(DecodeRow<CaughtUp>)}}};
  targets.merge(TableTargets());
  return targets;
}

}  // namespace refold
